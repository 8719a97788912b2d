import { describe, expect, test } from "bun:test";
import { startBus } from "../support/bus.ts";
import { CLIENT_KINDS, connectMcp, contents } from "../support/mcp.ts";
import { until } from "../support/rest.ts";

describe.each(CLIENT_KINDS)("the official client, %s", (kind) => {
  async function joined() {
    const bus = await startBus();
    const mcp = await connectMcp(bus.url, { kind, query: "?lang=Chinese" });
    const ann = await mcp.join({ thread_name: "t" });
    const say = (content: string) => bus.operator.post(`/api/threads/${ann.thread_id}/messages`, { content });
    const waiters = (count: number) => until(() => bus.app.bus.waiting.in(ann.thread_id).length === count);
    return { bus, mcp, ann, say, waiters };
  }

  test("talks in its language, and carries on across a restart without connecting again", async () => {
    const { bus, mcp, ann, say, waiters } = await joined();
    expect((await mcp.json("bus_get_config")).preferred_language).toBe("Chinese");
    await ann.post("before");
    const cutOff = ann.wait();
    await waiters(1);
    await bus.restart();
    expect((await cutOff).messages).toEqual([]);
    // An HTTP+SSE client opens its stream again by itself, within a second.
    if (kind.endsWith("SSE")) await until(() => mcp.client.ping().catch(() => false));
    const waiting = ann.wait();
    await waiters(1);
    await say("after");
    expect(contents((await waiting).messages)).toEqual(["after"]);
    expect((await mcp.json("bus_get_config")).preferred_language).toBe("Chinese");
  });

  test("ends a wait by cancelling or hanging up, and loses nothing", async () => {
    const { bus, mcp, ann, say, waiters } = await joined();
    const { reply_token } = ann;
    const cancel = new AbortController();
    for (const end of [() => cancel.abort(), () => mcp.client.close()]) {
      const waiting = mcp
        .call("msg_wait", { reply_token }, { signal: cancel.signal.aborted ? undefined : cancel.signal })
        .catch(() => "ended");
      await waiters(1);
      await end();
      await waiters(0);
      expect(await waiting).toBe("ended");
    }
    await say("kept");
    const again = await connectMcp(bus.url, { kind });
    expect(contents((await again.json("msg_wait", { reply_token, return_format: "json" })).messages)).toEqual(["kept"]);
  });

  test("gives a large image to each of the agents that share it", async () => {
    const { bus, mcp, ann, waiters } = await joined();
    const tabs = [ann, ...(await Promise.all([1, 2, 3].map(() => mcp.join({ thread_name: "t" }))))];
    const waits = tabs.map(({ reply_token }) => mcp.call("msg_wait", { reply_token }));
    await waiters(tabs.length);
    const data = btoa("GIF89a".padEnd(3_500_000));
    await bus.operator.post(`/api/threads/${ann.thread_id}/messages`, { content: "look", images: [{ data }] });
    for (const { content } of await Promise.all(waits)) expect(content.at(-1).data === data).toBe(true);
  });

  test("has its wait ended when its chat token is revoked", async () => {
    const { bus, ann, waiters } = await joined();
    const { token } = await bus.operator.post("/api/tokens", { name: "pi" });
    const remote = await connectMcp(bus.url, { kind, bearer: token });
    remote.call("msg_wait", { reply_token: ann.reply_token }).catch(() => "ended");
    await waiters(1);
    await bus.operator.delete("/api/tokens/pi");
    await waiters(0);
    await expect(remote.call("bus_get_config")).rejects.toThrow();
  });

  test("hears of changes to a resource that it follows", async () => {
    const { bus, mcp, ann, say } = await joined();
    const uri = `chat://threads/${ann.thread_id}/transcript`;
    const heard: string[] = [];
    mcp.client.fallbackNotificationHandler = async ({ method, params }) =>
      method.endsWith("resources/updated") && heard.push(params.uri);
    if (kind === "2.x on 2026") await mcp.client.listen({ resourceSubscriptions: [uri] });
    else {
      await mcp.client.subscribeResource({ uri });
      if (!kind.endsWith("SSE")) await bus.restart();
    }
    // The client opens its stream in the background, so the first changes may come too soon for it.
    await until(async () => (await say("news")) && heard.length);
    expect(new Set(heard)).toEqual(new Set([uri]));
    expect((await mcp.client.readResource({ uri })).contents[0].text).toContain("[1] operator\nnews");
  });
});

test("/sse, where AgentChatBus serves HTTP+SSE, opens a session too", async () => {
  const response = await fetch(`${(await startBus()).url}/sse?lang=Chinese`);
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader.read()).value).toContain("event: endpoint\ndata: /mcp/messages?lang=Chinese&sessionId=");
  await reader.cancel();
});

test("a long wait reports progress on every transport, which keeps the client from timing out", async () => {
  const bus = await startBus();
  const heard = await Promise.all(
    CLIENT_KINDS.map(async (kind) => {
      const mcp = await connectMcp(bus.url, { kind });
      const ann = await mcp.join({ thread_name: kind });
      const onprogress = () => bus.operator.post(`/api/threads/${ann.thread_id}/messages`, { content: "progress" });
      const reply = await mcp.json(
        "msg_wait",
        { reply_token: ann.reply_token, timeout_ms: 600_000, return_format: "json" },
        { onprogress },
      );
      return reply.messages[0].content;
    }),
  );
  expect(heard).toEqual(CLIENT_KINDS.map(() => "progress"));
});

test.each([
  ["broken JSON", "{", -32700],
  ["something else than JSON-RPC", '{"hello":1}', -32600],
  ["an empty batch", "[]", -32600],
  ["params of the wrong type", '{"jsonrpc":"2.0","id":1,"method":"ping","params":5}', -32600],
  ["an unknown method", '{"jsonrpc":"2.0","id":1,"method":"nope"}', -32601],
  ["an unknown tool", '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"nope"}}', -32602],
])("%s gets an error", async (_, body, code) => {
  const bus = await startBus();
  const response = await fetch(`${bus.url}/mcp`, {
    method: "POST",
    body,
    headers: { "content-type": "application/json", "mcp-session-id": "any" },
  });
  expect((await response.json()).error.code).toBe(code);
});

test("two sessions that use the same request id do not disturb each other", async () => {
  const bus = await startBus();
  const ann = await (await connectMcp(bus.url)).join({ thread_name: "t" });
  const send = (session: string, message: object) =>
    fetch(`${bus.url}/mcp`, {
      method: "POST",
      body: JSON.stringify({ jsonrpc: "2.0", ...message }),
      headers: { "content-type": "application/json", "mcp-session-id": session },
    });
  const wait = {
    id: 1,
    method: "tools/call",
    params: { name: "msg_wait", arguments: { reply_token: ann.reply_token } },
  };
  const [cancelled, kept] = [send("a", wait), send("b", wait)];
  await until(() => bus.app.bus.waiting.in(ann.thread_id).length === 2);
  await send("a", { method: "notifications/cancelled", params: { requestId: 1 } });
  expect(await (await cancelled).text()).toBe("");
  await bus.operator.post(`/api/threads/${ann.thread_id}/messages`, { content: "for b" });
  expect(await (await kept).json()).toMatchObject({
    id: 1,
    result: { content: [{}, { text: "[1] operator\nfor b" }] },
  });
});
