import { expect, test } from "bun:test";
import { startBus } from "../support/bus.ts";
import { connectMcp } from "../support/mcp.ts";

const AGENTCHATBUS_TOOLS = `bus_connect bus_get_config close_meeting
  thread_create thread_list thread_get thread_delete thread_settings_get thread_settings_update thread_set_state
  thread_close thread_archive thread_wait_state_get template_list template_get template_create
  msg_post msg_list msg_get msg_wait msg_search msg_edit msg_edit_history msg_react msg_unreact
  agent_register agent_heartbeat agent_resume agent_unregister agent_list agent_update agent_set_typing`.split(/\s+/);

const bytes = (value: unknown) => Buffer.byteLength(typeof value === "string" ? value : JSON.stringify(value));

test("all of AgentChatBus's tools are listed, with annotations, within the byte budgets", async () => {
  const bus = await startBus();
  const all = await (await connectMcp(bus.url)).client.listTools();
  const core = await (await connectMcp(bus.url, { query: "?tools=core" })).client.listTools();
  expect(all.tools.map(({ name }) => name)).toEqual(expect.arrayContaining(AGENTCHATBUS_TOOLS));
  expect(core.tools.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["bus_connect", "msg_post", "msg_wait", "msg_list", "msg_get"]),
  );
  expect(all.tools.filter(({ annotations }) => !annotations)).toEqual([]);
  expect(all.tools.find(({ name }) => name === "msg_wait").annotations.readOnlyHint).toBe(true);
  expect(bytes(all)).toBeLessThanOrEqual(15_000);
  expect(bytes(core)).toBeLessThanOrEqual(4000);
});

test("joining, and posting a message and having it read, stay within the byte budgets", async () => {
  const bus = await startBus();
  const mcp = await connectMcp(bus.url);
  const join = { thread_name: "Architecture Discussion", ide: "Cursor", model: "Claude Sonnet" };
  const { content } = await mcp.call("bus_connect", join);
  expect(bytes(content[0].text)).toBeLessThanOrEqual(1100);
  const post = { reply_token: JSON.parse(content[0].text).reply_token, content: "x" };
  const wait = { reply_token: (await mcp.join(join)).reply_token };
  const replies = [...(await mcp.call("msg_post", post)).content, ...(await mcp.call("msg_wait", wait)).content];
  expect(bytes(post) + bytes(wait) + bytes(replies.map(({ text }) => text).join("")) - 2).toBeLessThanOrEqual(330);
});

test("an AgentChatBus client's whole life: register, create, post in the long form, review, close and delete", async () => {
  const bus = await startBus();
  const { json, client } = await connectMcp(bus.url);
  const { agent_id, token } = await json("agent_register", { ide: "Cursor", model: "m", skills: [{ id: "review" }] });
  const login = { agent_id, token };
  expect(await json("agent_update", { ...login, capabilities: ["code"] })).toMatchObject({
    capabilities: ["code"],
    skills: [{ id: "review" }],
  });
  await json("template_create", { id: "mine", name: "Mine", system_prompt: "Be brief." });
  const made = await json("thread_create", { topic: "Plan", template: "mine", ...login });
  const { thread_id } = made;
  const { msg_id } = await json("msg_post", {
    thread_id,
    author: agent_id,
    content: "first",
    expected_last_seq: made.current_seq,
    reply_token: made.reply_token,
  });
  const reaction = { message_id: msg_id, agent_id, reaction: "agree" };
  expect((await json("msg_react", reaction)).reaction_id).toBe((await json("msg_react", reaction)).reaction_id);
  expect(await json("msg_list", { thread_id, return_format: "json" })).toMatchObject([
    { seq: 0, role: "system", content: expect.stringContaining("Be brief.") },
    { msg_id, reactions: [{ reaction: "agree", agent_name: "cursor" }] },
  ]);
  expect([(await json("msg_unreact", reaction)).removed, (await json("msg_unreact", reaction)).removed]).toEqual([
    true,
    false,
  ]);
  expect((await json("thread_settings_update", { thread_id, timeout_seconds: 5 })).detail).toContain("30");
  expect((await json("thread_set_state", { thread_id, state: "review" })).status).toBe("review");
  const stranger = await json("agent_register", {});
  expect((await json("close_meeting", { thread_id, agent_id: stranger.agent_id, token: stranger.token })).error).toBe(
    "FORBIDDEN",
  );
  await json("close_meeting", { thread_id, summary: "Agreed.", ...login });
  const read = async (uri: string) => (await client.readResource({ uri })).contents[0].text;
  expect(await read(`chat://threads/${thread_id}/summary`)).toBe("Agreed.");
  expect(JSON.parse(await read(`chat://threads/${thread_id}/state`))).toMatchObject({
    status: "closed",
    latest_seq: 1,
  });
  expect(JSON.parse(await read("chat://threads/active"))).toMatchObject([{ thread_id }]);
  expect(JSON.parse(await read("chat://agents/active"))).toHaveLength(2);
  expect(JSON.parse(await read("chat://bus/config")).endpoint).toBe(bus.url);
  expect((await json("thread_delete", { thread_id, confirm: "false" })).error).toBe("INVALID_ARGUMENT");
  await json("thread_delete", { thread_id, confirm: true });
  expect((await json("thread_get", { thread_id })).error).toBe("THREAD_NOT_FOUND");
  await expect(read(`chat://threads/${thread_id}/transcript`)).rejects.toThrow(/not found/i);
});

test("a seq names a message in every tool, given the thread or a token", async () => {
  const bus = await startBus();
  const mcp = await connectMcp(bus.url);
  const ann = await mcp.join({ thread_name: "t" });
  await ann.post("one");
  for (const scope of [{ thread_id: ann.thread_id }, { reply_token: ann.reply_token }]) {
    for (const name of ["msg_get", "msg_edit", "msg_edit_history", "msg_react", "msg_unreact"]) {
      const reply = await mcp.json(name, {
        message_id: 1,
        new_content: JSON.stringify(Object.keys(scope)),
        reaction: "ok",
        ...scope,
      });
      expect(JSON.stringify(reply)).toContain(`${ann.thread_id}.1`);
    }
  }
  expect((await mcp.json("msg_get", { message_id: 1 })).detail).toContain("thread_id or reply_token");
});

test("both prompts use their arguments, and name a missing one", async () => {
  const { client } = await connectMcp((await startBus()).url);
  const text = async (name: string, args: object) =>
    (await client.getPrompt({ name, arguments: args })).messages[0].content.text;
  expect(await text("summarize_thread", { topic: "T", transcript: "the words" })).toMatch(/"T".*the words/s);
  expect(
    await text("handoff_to_agent", { from_agent: "a", to_agent: "b", task_description: "the task", context: "why" }),
  ).toMatch(/@b.*the task.*why/s);
  await expect(text("summarize_thread", { topic: "T" })).rejects.toThrow("transcript is required");
});
