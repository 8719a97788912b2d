import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch, startBus } from "../support/bus.ts";
import { cleanUp } from "../support/cleanup.ts";
import { runParley, startExecutable } from "../support/executable.ts";
import { connectMcp } from "../support/mcp.ts";
import { until } from "../support/rest.ts";

const PNG = Buffer.from("89504e470d0a1a0a0000", "hex");
const THREAD = "e2f487b8-9e02-4ab5-8e00-af2761cbacde";
const at = (second: number) => new Date(Date.UTC(2026, 2, 1, 12, 0, second)).toISOString();

/** A database whose tables have the columns that its rows use, as AgentChatBus's differ from version to version. */
function source(journal = "delete", name = "bus #1?.db") {
  const path = join(scratch(), "data", name);
  mkdirSync(dirname(path));
  const db = new Database(path);
  cleanUp(() => db.close());
  db.run(`pragma journal_mode = ${journal}; pragma synchronous = off`);
  function add(table: string, ...rows: Record<string, unknown>[]) {
    const names = [...new Set(rows.flatMap(Object.keys))];
    db.run(`create table if not exists ${table} (${names})`);
    using insert = db.prepare(`insert into ${table} (${names}) values (${names.map(() => "?")})`);
    const cell = (value: unknown) => (typeof value === "object" ? JSON.stringify(value) : (value ?? null));
    db.transaction(() => rows.map((row) => insert.run(...(names.map((name) => cell(row[name])) as any[]))))();
  }
  return { path, db, add };
}

const message = (seq: number, content: string, more = {}) => ({
  id: `m${seq}`,
  thread_id: THREAD,
  seq,
  author: "human",
  role: "user",
  content,
  created_at: at(seq),
  ...more,
});
const byAgent = { author: "Cursor (gpt-5)", author_id: "agent-1", author_name: "Cursor Brain", role: "assistant" };

function typeScriptSource() {
  const made = source();
  const { add } = made;
  add(
    "threads",
    { id: THREAD, topic: "Fix the cache", status: "review", system_prompt: "Be brief", created_at: at(0) },
    { id: "closed-1", topic: "Over", status: "closed", summary: "All done", closed_at: at(9), created_at: at(1) },
    { id: "odd-1", topic: " ", status: "whatever", metadata: "not json", created_at: "" },
  );
  add("thread_settings", { thread_id: THREAD, auto_administrator_enabled: 0, timeout_seconds: 120 });
  // Seqs count across threads, and an edit moves a row to the end.
  add(
    "messages",
    message(1, "please look", { metadata: { mentions: ["agent-1"], stop_reason: "bored" } }),
    message(2, "elsewhere", { thread_id: "closed-1" }),
    message(5, "a picture", {
      metadata: { images: [{ url: `data:image/png;base64,${PNG.toBase64()}`, name: "dot.png" }] },
    }),
    message(6, "a guest", { author: "Alice" }),
    message(7, "orphan", { thread_id: "gone" }),
    message(3, "second text", {
      ...byAgent,
      priority: "urgent",
      reply_to_msg_id: "m1",
      edit_version: 1,
      edited_at: at(8),
    }),
  );
  const { seq, ...hidden } = message(4, "for the person", { author: "system", role: "system" });
  add("human_only_messages", { ...hidden, anchor_seq: 3, anchor_order: 0 });
  add("message_edits", {
    message_id: "m3",
    version: 1,
    old_content: "first text",
    edited_by: "agent-1",
    created_at: at(8),
  });
  add("reactions", { message_id: "m3", agent_id: "human", reaction: "👍", created_at: at(9) });
  add(
    "templates",
    { id: "mine", name: "Mine", default_metadata: { x: 1 }, is_builtin: 0, created_at: at(0) },
    { id: "theirs", name: "Theirs", is_builtin: 1 },
  );
  return made;
}

const run = (bus: { operator: any }, path: string) => bus.operator.post("/api/imports/agentchatbus", { path });
const messagesOf = (client: any, id = THREAD) => client.get(`/api/threads/${id}/messages`);

test("the executable brings over everything that the TypeScript server stored, and twice changes nothing", async () => {
  const { path } = typeScriptSource();
  const original = readFileSync(path);
  const bus = await startExecutable();
  expect(await bus.run("import", "agentchatbus", path)).toEqual({
    code: 0,
    stdout: "Imported 3 threads, 6 messages, 1 edit, 1 reaction, 1 template.\n",
    stderr: "Left out 1 message whose thread is deleted, here or there.\n",
  });
  const state = async () => ({ ...(await bus.operator.get("/api/threads")), messages: await messagesOf(bus.operator) });
  const { threads, messages } = await state();
  expect(threads).toMatchObject([
    { id: "odd-1", topic: "Untitled", status: "discuss", metadata: { value: "not json" } },
    { id: "closed-1", status: "closed", summary: "All done", closed_at: at(9), latest_seq: 1 },
    { id: THREAD, status: "review", system_prompt: "Be brief", created_at: at(0), updated_at: at(6), read_seq: 5 },
  ]);
  expect(messages).toMatchObject([
    { seq: 1, author_kind: "operator", content: "please look", created_at: at(1), metadata: { mentions: ["agent-1"] } },
    { seq: 2, author: "Cursor-Brain", priority: "urgent", reply_to_msg_id: `${THREAD}.1`, edited_at: at(8) },
    { seq: 3, author_kind: "system", content: "for the person", human_only: true },
    { seq: 4, metadata: { attachments: [{ type: "image", name: "dot.png" }] } },
    { seq: 5, author_name: "Alice (guest)" },
  ]);
  expect(messages[1].reactions).toMatchObject([{ reaction: "👍", agent_id: "operator" }]);
  expect((await bus.operator.get(`/api/messages/${THREAD}.2/history`)).edits).toMatchObject([
    { old_content: "first text" },
  ]);
  expect(await (await fetch(bus.url + messages[3].metadata.attachments[0].url)).bytes()).toEqual(new Uint8Array(PNG));
  expect(await bus.operator.get(`/api/threads/${THREAD}/settings`)).toMatchObject({ timeout_seconds: 120 });
  expect((await bus.operator.get("/api/templates/mine")).default_metadata).toEqual({ x: 1 });
  expect((await bus.guest.get("/api/search?q=second")).total).toBe(1);
  expect(await messagesOf(bus.guest)).toHaveLength(4);

  expect((await bus.run("import", "agentchatbus", path)).stdout).toBe("Nothing new to import.\n");
  expect(await state()).toMatchObject({ threads, messages });
  expect(readFileSync(path)).toEqual(original);
  const agent = await (await connectMcp(bus.url)).join({ thread_name: "fix the cache" });
  expect([agent.thread_id, (await agent.post("carrying on")).seq]).toEqual([THREAD, 6]);
});

test("a later import adds what has happened there since, and keeps what was done here", async () => {
  const { path, db, add } = typeScriptSource();
  const bus = await startBus();
  await run(bus, path);
  await bus.operator.put(`/api/messages/${THREAD}.1`, { content: "edited here" });
  await bus.operator.delete(`/api/messages/${THREAD}.2/reactions/${encodeURIComponent("👍")}`);
  await bus.operator.delete("/api/threads/closed-1");
  db.run(
    "update messages set content = 'edited there', edit_version = coalesce(edit_version, 0) + 1 where seq in (1, 3)",
  );
  db.run(`update threads set status = 'done' where id = '${THREAD}'`);
  add("message_edits", { message_id: "m3", version: 2, old_content: "second text" });
  add("reactions", { message_id: "m3", agent_id: "agent-1", reaction: "agree", created_at: at(20) });
  add("messages", message(21, "later", { reply_to_msg_id: "m3" }));
  expect(await run(bus, path)).toMatchObject({ threads: 0, messages: 1, edits: 1, reactions: 1, states: 1 });
  const messages = await messagesOf(bus.operator);
  expect(messages[0].content).toBe("edited here");
  expect(messages[1]).toMatchObject({ content: "edited there", reactions: [{ reaction: "agree" }] });
  expect(messages[5]).toMatchObject({ content: "later", reply_to_msg_id: `${THREAD}.2` });
  expect((await bus.operator.send("GET", "/api/threads/closed-1")).status).toBe(404);
});

test("the Python server's database is read with its log and its uploads, open or closed, and left as it is", async () => {
  const { path, db, add } = source("wal", "bus.db");
  const uploads = join(dirname(path), "../agentchatbus/static/uploads");
  mkdirSync(uploads, { recursive: true });
  writeFileSync(join(uploads, "here.png"), PNG);
  const images = ["here.png", "gone.png"].map((name) => ({ name, url: `/static/uploads/${name}` }));
  add("threads", { id: THREAD, topic: "Old", status: "discuss", created_at: "2026-03-01T14:00:00.123456+02:00" });
  add("messages", message(1, "secret", { metadata: { audience: "human" } }), message(2, "", { metadata: { images } }));
  add("thread_templates", { id: "mine", name: "Mine", is_builtin: 0 });
  const bus = await startBus();
  expect(await run(bus, path)).toMatchObject({ threads: 1, messages: 2, templates: 1, attachments_lost: 1 });
  expect((await bus.guest.get(`/api/threads/${THREAD}`)).created_at).toBe("2026-03-01T12:00:00.123Z");
  expect(await messagesOf(bus.guest)).toMatchObject([
    { metadata: { attachments: [{ type: "image" }, { type: "file", name: "gone.png" }] } },
  ]);
  const link = join(scratch(), "link.db");
  symlinkSync(path, link);
  expect((await run(await startBus(), link)).messages).toBe(2);
  db.close();
  const files = readdirSync(dirname(path));
  expect((await run(await startBus(), path)).messages).toBe(2);
  expect(readdirSync(dirname(path))).toEqual(files);
});

test("images that an import did not find come with the next one that is told their folder", async () => {
  const { path, add } = source();
  const uploads = scratch();
  writeFileSync(join(uploads, "a.png"), PNG);
  add("threads", { id: THREAD, topic: "Old" });
  add("messages", message(1, "see", { metadata: { images: [{ name: "a.png", url: "/static/uploads/a.png" }] } }));
  const bus = await startBus();
  const again = (...flags: string[]) => runParley(["import", "agentchatbus", path, ...flags], { env: bus.env });
  expect((await again()).stderr).toContain("--uploads");
  expect(await again("--uploads", uploads)).toEqual({
    code: 0,
    stdout: "Imported 1 missing attachment.\n",
    stderr: "",
  });
  expect(await again()).toEqual({ code: 0, stdout: "Nothing new to import.\n", stderr: "" });
  const [{ metadata }] = await messagesOf(bus.operator);
  expect(await (await fetch(bus.url + metadata.attachments[0].url)).bytes()).toEqual(new Uint8Array(PNG));
});

test("attachments and metadata in shapes that Parley does not know are kept", async () => {
  const { path, add } = source();
  const code = { type: "code", title: "Fix", content: "let a = 1" };
  add("threads", { id: THREAD, topic: "Odd" });
  add("messages", message(1, "see", { metadata: { attachments: [code], stop_reason: "bored", mentions: "bob" } }));
  const bus = await startBus();
  expect(await run(bus, path)).toMatchObject({ messages: 1, attachments_lost: 0 });
  const [{ metadata }] = await messagesOf(bus.operator);
  expect(metadata).toMatchObject({ original_stop_reason: "bored", original_mentions: "bob" });
  expect(metadata.attachments[0].name).toBe("Fix.json");
  expect(await (await fetch(bus.url + metadata.attachments[0].url)).json()).toEqual(code);
});

test("an import that is cut short is finished by the next", async () => {
  const { path, add } = source();
  const count = 5000;
  add("threads", { id: THREAD, topic: "Long" });
  add("messages", ...Array.from({ length: count }, (_, seq) => message(seq, `n${seq}`)));
  const bus = await startBus();
  const hangUp = new AbortController();
  bus.app.bus.events.on("thread.updated", () => hangUp.abort());
  const request = { method: "POST", body: JSON.stringify({ path }), headers: { authorization: `Bearer ${bus.token}` } };
  await fetch(`${bus.url}/api/imports/agentchatbus`, { ...request, signal: hangUp.signal }).catch(() => {});
  await until(() => !readdirSync(bus.home.root).includes("import.tmp"));
  const { latest_seq } = await bus.operator.get(`/api/threads/${THREAD}`);
  expect(latest_seq).toBeWithin(1, count);
  await bus.restart();
  expect((await run(bus, path)).messages).toBe(count - latest_seq);
  const stored = bus.app.store.sqlite.query("select content from messages order by seq").values().flat();
  expect(stored).toEqual(Array.from({ length: count }, (_, seq) => `n${seq}`));
});

test("what is not an AgentChatBus database is refused by name, and only the operator may import", async () => {
  const bus = await startBus();
  const text = join(bus.folder, "notes.txt");
  writeFileSync(text, "plain text, and long enough to be taken for a header ".repeat(20));
  for (const [path, reason] of [
    [text, "not a database"],
    [bus.home.database, "not an AgentChatBus database"],
    [join(bus.folder, "missing.db"), "is not a file"],
  ] as const) {
    const ended = await runParley(["import", "agentchatbus", path], { env: bus.env });
    expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
  }
  expect((await bus.guest.send("POST", "/api/imports/agentchatbus", { path: text })).status).toBe(401);
});
