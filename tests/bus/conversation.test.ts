import { expect, test } from "bun:test";
import { startBus } from "../support/bus.ts";
import { connectMcp, contents } from "../support/mcp.ts";
import { until } from "../support/rest.ts";

async function pair(flags = {}) {
  const bus = await startBus({ rateLimit: 0, ...flags });
  const mcp = await connectMcp(bus.url);
  const ann = await mcp.join({ thread_name: "t", ide: "Ann" });
  const bob = await mcp.join({ thread_name: "t", ide: "Bob" });
  const path = `/api/threads/${ann.thread_id}`;
  const waiters = (count: number) => until(() => bus.app.bus.waiting.in(ann.thread_id).length === count);
  return { bus, mcp, ann, bob, path, waiters };
}

test("a post wakes a waiter, and neither reads its own message", async () => {
  const { ann, bob, waiters } = await pair();
  const waiting = bob.wait();
  await waiters(1);
  expect(await ann.post("hello")).toMatchObject({ seq: 1, current_seq: 1, msg_id: `${ann.thread_id}.1` });
  expect((await waiting).messages).toMatchObject([
    { content: "hello", author: "ann", author_id: ann.id, role: "assistant" },
  ]);
  expect((await ann.wait({ after_seq: 0, timeout_ms: 0 })).messages).toEqual([]);
});

test("wait: true posts and returns the answer", async () => {
  const { ann, bob } = await pair();
  const asking = ann.post("ready?", { wait: true });
  await bob.wait();
  await bob.post("yes");
  expect(await asking).toMatchObject({ seq: 1, current_seq: 2, messages: [{ seq: 2, author: "bob", content: "yes" }] });
});

test("with 8 agents racing, no post needs a third try and each agent reads everything once", async () => {
  const bus = await startBus({ rateLimit: 0 });
  const mcp = await connectMcp(bus.url);
  const agents = await Promise.all(Array.from({ length: 8 }, () => mcp.join({ thread_name: "race" })));
  expect(new Set(agents.map(({ handle }) => handle)).size).toBe(8);
  await Promise.all(
    agents.map(async (agent) => {
      const read = [];
      const own = [];
      for (let round = 0; round < 10; round++) {
        let reply = await agent.post(`${agent.handle} ${round}`);
        read.push(...(reply.new_messages_1st_read ?? []));
        if (reply.error) reply = await agent.post(`${agent.handle} ${round}`);
        expect(reply.error).toBeUndefined();
        own.push(reply.seq);
        read.push(...(reply.messages ?? []));
      }
      while (read.length < 70) read.push(...(await agent.wait()).messages);
      const others = Array.from({ length: 80 }, (_, at) => at + 1).filter((seq) => !own.includes(seq));
      expect(read.map(({ seq }) => seq)).toEqual(others);
    }),
  );
});

test("250 unread messages arrive in pages, and none is marked read unseen", async () => {
  const { bus, bob, path } = await pair();
  await Promise.all(Array.from({ length: 250 }, () => bus.operator.post(`${path}/messages`, { content: "x" })));
  const pages = [await bob.wait(), await bob.wait(), await bob.wait()];
  expect(pages.map((page) => [page.messages.length, page.current_seq, page.has_more])).toEqual([
    [100, 100, true],
    [100, 200, true],
    [50, 250, undefined],
  ]);
});

test("a post made with 150 unread is accepted at the second try and skips nothing", async () => {
  const { bus, bob, path } = await pair();
  await Promise.all(Array.from({ length: 250 }, () => bus.operator.post(`${path}/messages`, { content: "x" })));
  expect(await bob.post("late")).toMatchObject({ error: "SeqMismatchError", has_more: true, current_seq: 100 });
  expect(await bob.post("late")).toMatchObject({ seq: 251, has_more: true, current_seq: 200 });
  expect(await bob.wait()).toMatchObject({ current_seq: 251, messages: { length: 50 } });
});

test("a reply holds 48 KiB, and msg_get pages a longer message without loss", async () => {
  const { bus, mcp, bob, path } = await pair();
  const long = "é😀".repeat(30_000);
  for (const content of ["a".repeat(30_000), "b".repeat(30_000), long])
    await bus.operator.post(`${path}/messages`, { content });
  expect([(await bob.wait()).current_seq, (await bob.wait()).current_seq]).toEqual([1, 2]);
  const [{ content }] = (await bob.wait()).messages;
  expect(Buffer.byteLength(content)).toBeLessThanOrEqual(48 * 1024);
  let [text, note] = content.split("\n[cut: ");
  for (let offset = Number(note.match(/offset (\d+)/)[1]); offset; ) {
    const more = await mcp.json("msg_get", { message_id: note.match(/message_id (\S+)/)[1], offset });
    text += more.message.content;
    offset = more.next_offset;
  }
  expect(text).toBe(long);
});

test("for_agent decides when a wait ends, never what it delivers", async () => {
  const { bus, ann, bob, path, waiters } = await pair();
  const endings = [
    () => bus.operator.post(`${path}/messages`, { content: "stop" }),
    () => bus.guest.post(`${path}/messages`, { author: "human", content: "stop" }),
    () => ann.say("stop", { metadata: { handoff_target: bob.id } }),
    () => ann.say("stop", { mentions: ["@BOB"] }),
  ];
  for (const end of endings) {
    const waiting = bob.wait({ for_agent: bob.id });
    await ann.say("chatter");
    await waiters(1);
    await end();
    expect(contents((await waiting).messages)).toEqual(["chatter", "stop"]);
  }
  await ann.say("chatter");
  expect(contents((await bob.wait({ for_agent: bob.id, timeout_ms: 20 })).messages)).toEqual(["chatter"]);
});

test("a seq from the future is refused, and one from the present cannot excuse an old token", async () => {
  const { mcp, ann, bob } = await pair();
  await ann.post("one");
  expect((await bob.post("x", { expected_last_seq: 99 })).detail).toContain("ends at 1");
  expect((await bob.wait({ after_seq: 99 })).error).toBe("INVALID_ARGUMENT");
  expect((await mcp.json("bus_connect", { thread_name: "t", after_seq: 99 })).error).toBe("INVALID_ARGUMENT");
  expect((await bob.post("x", { expected_last_seq: 1 })).error).toBe("SeqMismatchError");
});

test("a token from sync-context does not hide that a script has read less", async () => {
  const { bus, ann, bob, path } = await pair();
  await ann.post("one");
  await bob.say("two");
  const { reply_token } = await bus.guest.post(`${path}/sync-context`);
  const reply = await bus.guest.send("POST", `${path}/messages`, { content: "x", reply_token, expected_last_seq: 1 });
  expect([reply.status, contents(reply.body.new_messages_1st_read)]).toEqual([409, ["two"]]);
});

test("arguments that a model fills with blanks and zeros count as not given", async () => {
  const { mcp, ann } = await pair();
  const { thread_id } = ann;
  await ann.post("one");
  await ann.post("two", { metadata: { attachments: "" } });
  expect((await mcp.join({ thread_id, thread_name: "", agent_id: "", token: "" })).thread_id).toBe(thread_id);
  expect((await mcp.json("bus_connect", { thread_id: "", thread_name: " " })).field).toBe("thread_name");
  const page = {
    thread_id,
    after_seq: 0,
    before_seq: 0,
    limit: 1,
    include_system_prompt: false,
    return_format: "json",
  };
  expect(contents(await mcp.json("msg_list", page))).toEqual(["one"]);
  expect(contents(await mcp.json("msg_list", { ...page, newest: true }))).toEqual(["two"]);
});

test("attachments sent as JSON text arrive as images, and bare base64 is never passed on as a link", async () => {
  const { mcp, ann, bob } = await pair();
  const data = btoa("GIF89a");
  expect((await ann.post("x", { metadata: { attachments: [data] } })).detail).toContain("{type, data}");
  await ann.post("x", { metadata: { attachments: JSON.stringify([{ type: "image", data }]) } });
  const { content } = await mcp.call("msg_wait", { reply_token: bob.reply_token });
  expect(content.at(-1)).toEqual({ type: "image", mimeType: "image/gif", data });
});

test("a retry after a lost reply returns the same message and what came since, even after an edit or a restart", async () => {
  const { bus, mcp, ann, bob } = await pair();
  const { reply_token } = ann;
  const first = await ann.post("once");
  await bob.say("meanwhile");
  await mcp.json("msg_edit", { message_id: 1, new_content: "twice", reply_token });
  await bus.restart();
  const again = await mcp.json("msg_post", { reply_token, content: "once" });
  expect(again).toMatchObject({ msg_id: first.msg_id, current_seq: 2, messages: [{ content: "meanwhile" }] });
  const other = await mcp.json("msg_post", { reply_token, content: "different" });
  expect(other.error).toBe("ReplyTokenReplayError");
  expect((await mcp.json("msg_post", { reply_token: other.reply_token, content: "different" })).seq).toBe(3);
});

test("the same post sent twice at once is stored once", async () => {
  const { ann } = await pair();
  const replies = await Promise.all([ann.post("twin"), ann.post("twin")]);
  expect(replies.map(({ seq }) => seq)).toEqual([1, 1]);
});

test("seqTolerance lets a post miss that many messages, and delivers them", async () => {
  const { ann, bob } = await pair({ seqTolerance: 1 });
  await ann.post("one");
  expect(await bob.post("two", { thread_id: bob.thread_id })).toMatchObject({
    seq: 2,
    messages: [{ content: "one" }],
    reply_window: { max_new_messages: 1 },
  });
});

test("joining, leaving, typing, reactions and human_only messages wake nobody and make no post stale", async () => {
  const { bus, mcp, ann, bob, path, waiters } = await pair();
  await ann.post("one");
  await bob.wait();
  const waiting = bob.wait();
  await waiters(1);
  const cy = await mcp.join({ thread_name: "t" });
  await mcp.json("agent_set_typing", { thread_id: cy.thread_id, agent_id: cy.id, is_typing: true });
  await mcp.json("msg_react", { message_id: 1, reaction: "ok", reply_token: cy.reply_token });
  await mcp.json("agent_unregister", cy.login);
  await bus.operator.post(`${path}/messages`, { content: "aside", metadata: { visibility: "human_only" } });
  expect((await ann.post("three")).seq).toBe(3);
  expect(contents((await waiting).messages)).toEqual(["three"]);
});

test("a wait ends when its thread is closed, archived or deleted, and never blocks on an ended one", async () => {
  const { bus, bob, path, waiters } = await pair();
  for (const [action, status] of [
    ["close", "closed"],
    ["archive", "archived"],
  ]) {
    const waiting = bob.wait();
    await waiters(1);
    await bus.guest.post(`${path}/${action}`);
    expect([(await waiting).status, (await bob.wait()).status, (await bob.post("x")).error]).toEqual([
      status,
      status,
      "THREAD_CLOSED",
    ]);
    await bus.guest.post(`${path}/state`, { state: "discuss" });
  }
  const waiting = bob.wait();
  await waiters(1);
  await bus.guest.delete(path);
  expect((await waiting).error).toBe("THREAD_NOT_FOUND");
});

test("a wait without timeout_ms lasts as long as the setting says, 50 s by default", async () => {
  const { bus, mcp, ann, bob, waiters } = await pair();
  const waiting = bob.wait();
  await waiters(1);
  expect((await mcp.json("thread_wait_state_get", { thread_id: ann.thread_id })).agents_waiting).toMatchObject([
    { agent_id: bob.id, timeout_ms: 50_000 },
  ]);
  await bus.operator.put("/api/settings", { wait_timeout: 0.02 });
  expect((await ann.wait()).messages).toEqual([]);
  expect(await bus.guest.post(`/api/agents/${bob.id}/kick`)).toMatchObject({ waits_interrupted: 1 });
  expect((await waiting).kicked).toBe(true);
  expect((await bus.guest.get(`/api/agents/${bob.id}`)).is_online).toBe(false);
});

test("joining returns the briefing in the connection's language and the newest page, or pages on from after_seq", async () => {
  const { bus, ann, path } = await pair();
  await Promise.all(Array.from({ length: 130 }, () => bus.operator.post(`${path}/messages`, { content: "x" })));
  const japanese = await connectMcp(bus.url, { query: "?lang=Japanese" });
  const { joined } = await japanese.join({ thread_id: ann.thread_id });
  expect(joined.messages[0].content).toMatch(/日本語.*\n.*@ann @bob/);
  expect([joined.messages[1].seq, joined.current_seq, joined.has_earlier, joined.has_more]).toEqual([
    31,
    130,
    true,
    undefined,
  ]);
  const paged = await japanese.json("bus_connect", { thread_id: ann.thread_id, after_seq: 10, ...ann.login });
  expect([paged.agent.agent_id, paged.messages[0].seq, paged.current_seq, paged.has_more]).toEqual([
    ann.id,
    11,
    110,
    true,
  ]);
  const french = await (await connectMcp(bus.url, { query: "?lang=French" })).join({ thread_name: "other" });
  expect(french.joined.messages[0].content).toContain("Write in French.");
});

test("names that differ in case, spacing or Unicode form are one thread, until it is closed", async () => {
  const bus = await startBus();
  const mcp = await connectMcp(bus.url);
  const names = ["Café Straße", "  cafe\u0301   STRASSE ", "ＣＡＦÉ\u00a0straße\u200b"];
  const agents = await Promise.all(names.map((thread_name) => mcp.join({ thread_name })));
  expect(new Set(agents.map(({ thread_id }) => thread_id)).size).toBe(1);
  await bus.guest.post(`/api/threads/${agents[0]!.thread_id}/close`);
  const next = await mcp.join({ thread_name: names[0] });
  expect(next.joined.thread.created).toBe(true);
  expect(await bus.thread({ topic: names[0] })).not.toBe(next.thread_id);
});

test("an agent is limited to 60 posts a minute, with Retry-After, and the operator is not", async () => {
  const { bus, ann, bob, path } = await pair({ rateLimit: 60 });
  for (let count = 0; count < 60; count++) await ann.post(`${count}`);
  expect(await ann.post("one too many")).toMatchObject({ error: "RATE_LIMITED", limit: 60 });
  const reply = await bus.guest.send("POST", `${path}/messages`, { content: "x", reply_token: ann.reply_token });
  expect([reply.status, Number(reply.headers.get("retry-after")) > 0]).toEqual([429, true]);
  expect((await bob.say("still fine")).seq).toBe(61);
  await Promise.all(Array.from({ length: 61 }, () => bus.operator.post(`${path}/messages`, { content: "x" })));
});
