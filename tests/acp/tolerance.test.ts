import { expect, test } from "bun:test";
import { join } from "node:path";
import * as fc from "fast-check";
import { readLines } from "../../src/adapters/acp/lines.ts";
import { until } from "../support/rest.ts";
import { setUp } from "./open.ts";

const line = (message: object) => ({ stdout: `${JSON.stringify(message)}\n` });
const chunk = (text: string) => ({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });

test.each(["session_id", "chatId", "chat_id"])("a session id may be called %s", async (idField) => {
  const session = await setUp({ idField, sessionId: "s1" }).open();
  expect(session.id).toBe("s1");
  expect((await session.run({ ask: { command: "ls" } })).text).toBe("allowed");
});

test.each(["requestId", "request_id", "turnId", "turn_id"])("a request id may be called %s", async (field) => {
  const { open, transcripts } = setUp({ results: { "session/prompt": { stop_reason: "end_turn", [field]: "r7" } } });
  const turn = (await open()).start();
  expect((await turn.result).stopReason).toBe("end_turn");
  expect(await Bun.file(join(transcripts, turn.place!.file)).text()).toContain('"requestId":"r7"');
});

test("camelCase method names are a fallback, and are kept once they have worked", async () => {
  const { agent, open } = setUp({ camelCase: true });
  const session = await open();
  expect((await session.run({ ask: { command: "ls" } })).text).toBe("allowed");
  const turn = session.start({ say: "Working" }, { hang: true });
  await until(() => turn.card.parts.length);
  session.cancel();
  expect((await turn.result).stopReason).toBe("cancelled");
  expect(agent.methods()).toEqual(["initialize", "session/new", "newSession", "prompt", "prompt", "cancel"]);
});

test("a prompt is retried as a string, once", async () => {
  const { agent, open } = setUp({ stringPrompt: true });
  const session = await open();
  expect((await session.run()).text).toBe("Hello from scripted");
  await session.run();
  expect(agent.received("session/prompt").map(({ prompt }) => prompt)).toEqual([
    [{ type: "text", text: "hi" }],
    "hi",
    "hi",
  ]);
});

test("a prompt that the agent has started on is never sent again", async () => {
  const { agent, open } = setUp();
  const result = await (await open()).run({ say: "Deleting" }, { fail: { code: -32602, message: "Bad model" } });
  expect(result).toMatchObject({ status: "failed", text: "Deleting" });
  expect(agent.prompts()).toHaveLength(1);
});

test("when the string prompt fails too, the first error is the one reported", async () => {
  const result = await (await setUp().open()).run({ fail: { code: -32602, message: "Unknown model" } });
  expect(result.failure!.message).toContain("Unknown model");
});

test("lines that are not ACP are skipped and counted, each in one turn", async () => {
  const session = await setUp({ before: { initialize: [{ stdout: "Welcome!\r\n\n" }] } }).open();
  const noise = [
    "{torn",
    "[1,2]",
    "42",
    "null",
    '{"level":"info","method":"GET","id":2}',
    '{"jsonrpc":"2.0","id":99,"result":{}}',
  ];
  expect(await session.run({ stdout: `${noise.join("\n")}\n` }, { say: "Still here" })).toMatchObject({
    status: "completed",
    text: "Still here",
    ignoredLines: 7,
  });
  expect((await session.run()).ignoredLines).toBe(0);
});

test("updates are read with a BOM, CRLF, no jsonrpc, snake_case or no nesting, and those of other sessions are not", async () => {
  const session = await setUp().open();
  const turn = session.start(
    {
      stdout: `\uFEFF${JSON.stringify({ jsonrpc: "2.0", method: "session/update", params: { update: chunk("a") } })}\r\n`,
    },
    line({ method: "session/update", params: chunk("b") }),
    line({
      jsonrpc: "2.0",
      method: "sessionUpdate",
      params: { update: { type: "agent_message_chunk", content: "c" } },
    }),
    line({ jsonrpc: "2.0", method: "session/update", params: { sessionId: "other", update: chunk("no") } }),
    { update: { session_update: "tool_call", tool_call_id: "t", title: "Run", raw_input: { command: "ls" } } },
  );
  expect(await turn.result).toMatchObject({ text: "abc", ignoredLines: 0 });
  expect(turn.card.parts[1]).toMatchObject({ id: "t", command: "ls" });
});

test("an unknown update is recorded whole, and fields of the wrong type do no harm", async () => {
  const { open, transcripts } = setUp();
  const turn = (await open()).start(
    { update: { sessionUpdate: "weather", sky: { is: "blue" } } },
    { update: { sessionUpdate: "tool_call", toolCallId: 1, title: {}, content: 3, locations: "x", rawInput: [] } },
    { update: { sessionUpdate: "plan", entries: [null, { content: 4 }] } },
    { update: { sessionUpdate: "agent_message_chunk", content: null } },
    { say: "Fine" },
  );
  expect(await turn.result).toMatchObject({ status: "completed", text: "Fine" });
  expect(await Bun.file(join(transcripts, turn.place!.file)).text()).toContain(
    '{"sessionUpdate":"weather","sky":{"is":"blue"}}',
  );
});

test("after a reply with no stopReason, the turn lasts until no call is open and updates are quiet", async () => {
  const { agent, open } = setUp({ acknowledges: true });
  const session = await open({ timing: { quietMs: 300 } });
  const turn = session.start(
    { tool: { toolCallId: "t", status: "in_progress" } },
    { run: "sleep 0.7" },
    { say: "Late" },
    { update: { sessionUpdate: "tool_call_update", toolCallId: "t", status: "completed" } },
  );
  expect(await turn.result).toMatchObject({ status: "completed", stopReason: null, text: "Late" });
  expect(turn.card.parts[0]).toMatchObject({ status: "completed" });
  expect(agent.prompts()).toHaveLength(1);
});

test("an agent that crashes after such a reply fails the turn", async () => {
  const session = await setUp({ acknowledges: true }).open();
  expect((await session.run({ say: "Half" }, { crash: 4 })).failure).toMatchObject({ kind: "crashed" });
});

test("an unknown request is answered with -32601", async () => {
  const session = await setUp().open();
  for (const request of ["_qwen/whatever", "terminal/create", "constructor"]) {
    expect(JSON.parse((await session.run({ request })).text).error.code).toBe(-32601);
  }
});

test("the line reader gives the same lines and offsets however the bytes are split", async () => {
  const lines = fc.array(fc.string({ unit: "grapheme", maxLength: 12 }).filter((text) => !/[\n\uFEFF]/.test(text)));
  const property = fc.asyncProperty(
    lines,
    fc.array(fc.nat()),
    fc.nat(40),
    fc.boolean(),
    async (texts, cuts, limit, ends) => {
      const bytes = Buffer.from(texts.join("\n") + (ends && texts.length ? "\n" : ""));
      const edges = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
      const chunks = edges.slice(1).map((end, index) => bytes.subarray(edges[index], end));
      let offset = 0;
      const expected = (!ends && texts.at(-1) === "" ? texts.slice(0, -1) : texts).map((text) => {
        const size = Buffer.byteLength(text);
        offset += size + 1;
        return { text: size > limit ? null : text, offset: offset - size - 1 };
      });
      expect(await Array.fromAsync(readLines(chunks, limit))).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 300 });
});

test("after such a reply, a pause between a thought and the answer does not end the turn", async () => {
  const session = await setUp({ acknowledges: true }).open({ timing: { quietMs: 400 } });
  expect(await session.run({ think: "Hm" }, { run: "sleep 0.9; echo Late" })).toMatchObject({ text: "Late" });
});

test("after such a reply, a call that was only asked about, or was rejected, does not hold the turn", async () => {
  const session = await setUp({ acknowledges: true }).open({ timing: { quietMs: 200 } });
  const ask = (toolCallId: string, kind: string) => ({
    request: "session/request_permission",
    params: { toolCall: { toolCallId }, options: [{ optionId: "o", kind }] },
  });
  const announced = { tool: { toolCallId: "b", status: "pending" } };
  expect((await session.run(ask("a", "allow_once"), announced, ask("b", "reject_once"))).status).toBe("completed");
});

test("a permission option with no kind is known by its id", async () => {
  const session = await setUp().open();
  const options = [{ optionId: "deny" }, { optionId: "Allow" }];
  const { text } = await session.run({ request: "session/request_permission", params: { options } });
  expect(JSON.parse(text).result.outcome.optionId).toBe("Allow");
});

test("a message after a terminal code on the same line is read", async () => {
  const session = await setUp().open();
  expect(await session.run({ stdout: "\x1b]0;title\x07" }, { say: "Hi" })).toMatchObject({
    text: "Hi",
    ignoredLines: 0,
  });
});

test("text that follows the end of an empty turn is its answer", async () => {
  const session = await setUp({ steps: [], afterwards: [{ say: "Here" }] }).open();
  expect(await session.run()).toMatchObject({ status: "completed", text: "Here" });
});

test("history that is replayed after the reply to a load is not taken for the next answer", async () => {
  const { open } = setUp({ replaysAfter: 300 });
  const first = await open();
  await first.run({ say: "Old" });
  await first.stop();
  const session = await open({ previousId: first.id });
  expect((await session.run({ run: "sleep 0.3; echo New" })).text).toBe("New");
});
