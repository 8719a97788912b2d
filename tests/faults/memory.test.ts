import { expect, test } from "bun:test";
import { connect } from "node:net";
import { scratch } from "../support/bus.ts";
import { cleanUp } from "../support/cleanup.ts";
import { startExecutable } from "../support/executable.ts";
import { connectMcp } from "../support/mcp.ts";
import { until } from "../support/rest.ts";
import { inThread } from "../support/team.ts";

const MiB = 1024 * 1024;
const onLinux = test.if(process.platform === "linux");

/** The most memory that a process has had, in MiB. */
const peakOf = async (pid: number) =>
  Number((await Bun.file(`/proc/${pid}/status`).text()).match(/VmHWM:\s+(\d+)/)![1]) / 1024;

/** Opens a stream, reads its first bytes and no more. */
async function stall(url: string, path: string) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1");
  cleanUp(() => socket.destroy());
  socket.on("error", () => socket.destroy());
  socket.write(`GET ${path} HTTP/1.1\r\nHost: localhost\r\n\r\n`);
  let seen = "";
  socket.on("data", (chunk) => {
    seen += chunk;
    if (/id: /.test(seen) && !resumed) socket.pause();
  });
  let resumed = false;
  await until(() => socket.isPaused());
  const resume = () => {
    resumed = true;
    socket.resume();
  };
  return { seen: () => seen, resume };
}

const rpc = (url: string, message: object, headers: object = {}) =>
  fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, ...message }),
  });

onLinux("stalled readers of /events hold no backlog, and one that wakes up catches up", async () => {
  const bus = await startExecutable();
  const path = `/api/threads/${await bus.thread()}/messages`;
  const readers = await Promise.all(Array.from({ length: 20 }, () => stall(bus.url, "/events")));
  const content = "x ".repeat(7500);
  for (let round = 0; round < 100; round++)
    await Promise.all(Array.from({ length: 20 }, () => bus.operator.post(path, { content })));
  // Each reader has missed 30 MB.
  expect(await peakOf(bus.pid)).toBeLessThan(220);
  readers[0]!.resume();
  await until(() => readers[0]!.seen().slice(-40_000).includes('"seq":2000,'));
  expect(readers[0]!.seen()).toContain("bus.reset");
});

onLinux("a stalled HTTP+SSE client is dropped", async () => {
  const bus = await startExecutable();
  const thread_id = await bus.thread();
  await bus.operator.post(`/api/threads/${thread_id}/messages`, { content: "x".repeat(MiB) });
  const endpoint = bus.url + (await stall(bus.url, "/mcp/sse")).seen().match(/data: (\S+)/)![1];
  const read = { method: "resources/read", params: { uri: `chat://threads/${thread_id}/transcript` } };
  let sent = 0;
  while (sent < 300 && (await rpc(endpoint, read)).status === 202) sent++;
  expect(sent).toBeLessThan(80);
  expect(await peakOf(bus.pid)).toBeLessThan(220);
});

onLinux("10,000 abandoned sessions take no memory, and the first still works", async () => {
  const bus = await startExecutable();
  const first = await connectMcp(bus.url);
  const initialize = {
    method: "initialize",
    params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "x".repeat(10_000), version: "1" } },
  };
  const sessions = new Set();
  const abandon = async () => {
    for (let count = 0; count < 1000; count++) {
      const response = await rpc(`${bus.url}/mcp`, initialize);
      await response.text();
      sessions.add(response.headers.get("mcp-session-id"));
    }
  };
  await Promise.all(Array.from({ length: 10 }, abandon));
  expect(sessions.size).toBe(10_000);
  expect(await peakOf(bus.pid)).toBeLessThan(150);
  expect((await first.json("bus_get_config")).bus_name).toBe("Parley");
});

onLinux.each([
  { what: "lines to stderr", step: { stderr: `${"x".repeat(1023)}\n`.repeat(32), times: 10_000 } },
  { what: "one endless line to stderr", step: { stderr: "x".repeat(32 * 1024), times: 10_000 } },
  { what: "lines to stdout", step: { stdout: `${"x".repeat(1023)}\n`.repeat(32), times: 10_000 } },
])("an agent that writes 300 MB of $what costs little memory, and its answer arrives", async ({ step }) => {
  const bus = await startExecutable();
  const team = inThread(bus.operator, await bus.thread({ workspace: scratch() }));
  await team.seat("ann", { steps: [step, { say: "Done" }] });
  expect(await team.say("work")).toEqual(["ann: Done"]);
  expect(await peakOf(bus.pid)).toBeLessThan(220);
});

onLinux("input far past each limit is refused, with the limit named, under a cap on memory", async () => {
  const bus = await startExecutable();
  const id = await bus.thread();
  const wrap = (metadata: string) => `{"content":"x","metadata":${metadata}}`;
  const endless = () => {
    let sent = 0;
    return new ReadableStream({
      pull: (stream) => (sent++ < 400 ? stream.enqueue(Buffer.alloc(MiB, " ")) : stream.close()),
    });
  };
  const inputs: [() => BodyInit, string][] = [
    [() => JSON.stringify({ content: "x".repeat(31 * MiB) }), "1 MiB"],
    [() => wrap(`{"a":"${"x".repeat(31 * MiB)}"}`), "64 KiB"],
    [() => wrap(`{"a":[${"{},".repeat(10 * MiB)}1]}`), "64 KiB"],
    [() => wrap(JSON.stringify(`{"a":[${"{},".repeat(10 * MiB)}1]}`)), "64 KiB"],
    [() => wrap(`{"a":${"[".repeat(15 * MiB)}${"]".repeat(15 * MiB)}}`), "32 levels"],
    [() => wrap(`{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`), "32 levels"],
    [() => wrap(`{"attachments":[{"data":"${"A".repeat(31 * MiB)}"}]}`), "20 MiB"],
    [() => Buffer.alloc(400 * MiB, " "), "32 MiB"],
    [endless, "32 MiB"],
  ];
  for (const [body, limit] of inputs) {
    await bus.restart();
    const response = await fetch(`${bus.url}/api/threads/${id}/messages`, {
      method: "POST",
      body: body(),
      keepalive: false,
    });
    expect([response.status, (await response.json()).detail]).toEqual([413, expect.stringContaining(limit)]);
    expect(await peakOf(bus.pid)).toBeLessThan(256);
  }
  expect((await bus.guest.get(`/api/threads/${id}`)).latest_seq).toBe(0);
});
