import { afterEach, expect, setSystemTime, test } from "bun:test";
import { openOutbox } from "../../src/routes/mcp/wire.ts";

afterEach(() => setSystemTime());

test("a stream is dropped when a large backlog stays unread, and not for its size alone", () => {
  const outbox = openOutbox([]);
  const large = { jsonrpc: "2.0", id: 1, result: { data: "x".repeat(5_000_000) } };
  outbox.send(large);
  outbox.send(large);
  expect(outbox.signal.aborted).toBe(false);
  setSystemTime(Date.now() + 61_000);
  outbox.send(large);
  expect(outbox.signal.aborted).toBe(true);
});
