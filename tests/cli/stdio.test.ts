import { describe, expect, test } from "bun:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { SELF } from "../../src/self.ts";
import { cleanEnv, scratch, startBus } from "../support/bus.ts";
import { cleanUp } from "../support/cleanup.ts";
import { runParley, startExecutable } from "../support/executable.ts";
import { until } from "../support/rest.ts";

const info = { name: "test", version: "1" };
const KINDS = {
  "1.x": () => [new OldClient(info), OldTransport],
  "2.x": () => [new Client(info), StdioClientTransport],
  "2.x on 2026": () => [
    new Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    StdioClientTransport,
  ],
};
type Kind = keyof typeof KINDS;

async function connect(kind: Kind, env: Record<string, string>, ...flags: string[]) {
  const [client, Transport]: any[] = KINDS[kind]();
  await client.connect(
    new Transport({ command: SELF[0], args: [...SELF.slice(1), "stdio", ...flags], env, stderr: "ignore" }),
  );
  cleanUp(() => client.close());
  const call = async (name: string, args: object, options?: object) => {
    const result = await client.callTool(
      { name, arguments: args },
      ...(kind === "1.x" ? [undefined, options] : [options]),
    );
    return JSON.parse(result.content[0].text);
  };
  const wait = (reply_token: string, options?: object) =>
    call("msg_wait", { reply_token, return_format: "json", timeout_ms: 600_000 }, options);
  return { client, call, wait };
}

const isWaiting = async (bus: { operator: any }, thread: string) =>
  (await bus.operator.get(`/api/threads/${thread}/agents`))[0].status === "waiting";

const lines = (...messages: object[]) =>
  messages.map((each) => `${JSON.stringify({ jsonrpc: "2.0", ...each })}\r\n`).join("");
const initialize = {
  id: 1,
  method: "initialize",
  params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: info },
};

describe.each(Object.keys(KINDS) as Kind[])("the %s client", (kind) => {
  test("joins in its language, lists the core tools, posts, waits and cancels", async () => {
    const bus = await startBus();
    const thread = await bus.thread();
    const { client, call, wait } = await connect(kind, bus.env, "--lang", "日本語", "--tools", "core");
    const names = (await client.listTools()).tools.map(({ name }: any) => name);
    expect(names).toContain("msg_wait");
    expect(names).not.toContain("template_list");
    expect((await call("bus_get_config", {})).preferred_language).toBe("日本語");
    const joined = await call("bus_connect", { thread_id: thread });
    const posted = await call("msg_post", { reply_token: joined.reply_token, content: "héllo\u2028🌍" });
    expect((await bus.operator.get(`/api/threads/${thread}/messages`))[0].content).toBe("héllo\u2028🌍");

    const cancel = new AbortController();
    const cancelled = wait(posted.reply_token, { signal: cancel.signal }).catch(() => "cancelled");
    await until(() => isWaiting(bus, thread));
    cancel.abort();
    expect(await cancelled).toBe("cancelled");
    await until(async () => !(await isWaiting(bus, thread)));

    const waited = wait(posted.reply_token);
    await bus.operator.post(`/api/threads/${thread}/messages`, { content: "語".repeat(15_000) });
    expect((await waited).messages[0].content).toBe("語".repeat(15_000));
  });

  test("keeps its wait and its notifications when the bus is killed and comes back", async () => {
    const bus = await startExecutable([], {}, { command: SELF });
    const thread = await bus.thread();
    const { client, call, wait } = await connect(kind, { ...cleanEnv(scratch()), PARLEY_URL: bus.url });
    const uri = `chat://threads/${thread}/transcript`;
    const updates: string[] = [];
    client.fallbackNotificationHandler = async ({ params }: any) => void updates.push(params?.uri);
    await (kind === "2.x on 2026"
      ? client.listen({ resourceSubscriptions: [uri] })
      : client.subscribeResource({ uri }));
    const waited = wait((await call("bus_connect", { thread_id: thread })).reply_token);
    await until(() => isWaiting(bus, thread));
    await bus.kill();
    await bus.restart();
    const post = () => bus.operator.post(`/api/threads/${thread}/messages`, { content: "back" });
    await post();
    expect((await waited).messages[0].content).toBe("back");

    await bus.restart();
    updates.length = 0;
    await until(() => updates.includes(uri) || post().then(() => false));
  });
});

test("starts one bus for several bridges, which outlives them until it is stopped", async () => {
  const env = cleanEnv(scratch(), { PARLEY_PORT: "0" });
  cleanUp(() => runParley(["stop"], { env }));
  const bridges = await Promise.all([connect("1.x", env), connect("2.x", env)]);
  const joined = await Promise.all(bridges.map(({ call }) => call("bus_connect", { thread_name: "shared" })));
  expect(joined[0].thread.thread_id).toBe(joined[1].thread.thread_id);
  await Promise.all(bridges.map(({ client }) => client.close()));
  expect((await runParley(["status"], { env })).code).toBe(0);
  expect((await runParley(["stop"], { env })).stdout).toContain("Stopped");
  expect((await runParley(["status"], { env })).code).toBe(3);
});

test("says why the bus did not start", async () => {
  const { code, stderr } = await runParley(["stdio"], { env: cleanEnv(scratch(), { PARLEY_PORT: "many" }) });
  expect(code).toBe(1);
  expect(stderr).toMatch(/did not start\. Setting port \(from PARLEY_PORT\)/);
});

test("answers bad lines, and a refused token, with errors that name the cause", async () => {
  const bus = await startBus();
  const stdin = `not json\n\n${lines(initialize)}`;
  const { code, stdout } = await runParley(["stdio"], { env: { ...bus.env, PARLEY_TOKEN: "stale" }, stdin });
  expect(code).toBe(0);
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { id: null, error: { code: -32700 } },
    { id: 1, error: { message: expect.stringContaining("token is not valid") } },
  ]);
});

test("passes progress on, and sends the home's token to nobody", async () => {
  const bus = await startBus();
  const bearers: (string | null)[] = [];
  const progress = { method: "notifications/progress", params: { progressToken: 7, progress: 10 } };
  const replies = lines(progress, { id: 1, result: {} });
  using standIn = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ headers }) {
      bearers.push(headers.get("authorization"));
      return new Response(replies.replace(/(.+)\r\n/g, "data: $1\n\n"), {
        headers: { "content-type": "text/event-stream" },
      });
    },
  });
  await Bun.write(bus.home.address, JSON.stringify({ url: standIn.url.origin, pid: process.pid }));
  const stdin = lines(initialize);
  expect((await runParley(["stdio"], { env: bus.env, stdin })).stdout).toBe(replies.replaceAll("\r", ""));
  await runParley(["stdio"], { env: { ...bus.env, PARLEY_TOKEN: "seat" }, stdin });
  expect(bearers).toEqual([null, "Bearer seat"]);
});
