import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { startBus } from "../support/bus.ts";
import { connectMcp, contents } from "../support/mcp.ts";
import { until } from "../support/rest.ts";
import { PNG } from "../support/samples.ts";

test("a template gives defaults that the caller's own values override", async () => {
  const bus = await startBus();
  await bus.guest.post("/api/templates", {
    id: "mine",
    name: "Mine",
    system_prompt: "Be kind.",
    default_metadata: { a: 1, b: 1 },
  });
  expect(await bus.guest.post("/api/threads", { topic: "t", template: "mine", metadata: { b: 2 } })).toMatchObject({
    system_prompt: "Be kind.",
    metadata: { a: 1, b: 2 },
  });
  const statuses = [
    await bus.guest.send("POST", "/api/threads", { topic: "u", template: "none" }),
    await bus.guest.send("POST", "/api/templates", { id: "brainstorm", name: "x" }),
    await bus.guest.send("POST", "/api/templates", {
      id: "team",
      name: "x",
      seats: [{ adapter: "claude", permissions: "allow" }],
    }),
    await bus.guest.send("DELETE", "/api/templates/code-review"),
    await bus.guest.send("DELETE", "/api/templates/mine"),
  ];
  expect(statuses.map(({ status }) => status)).toEqual([404, 409, 401, 403, 200]);
  expect((await bus.guest.get("/api/templates")).map(({ id }) => id)).toEqual([
    "code-review",
    "security-audit",
    "architecture",
    "brainstorm",
  ]);
});

test("paging by cursor visits each thread once, even those made in one millisecond", async () => {
  const bus = await startBus();
  const made = await Promise.all(
    Array.from({ length: 25 }, () => bus.app.bus.lifecycle.create({ kind: "operator" }, { topic: "t" })),
  );
  for (const order of ["created", "activity"]) {
    const seen = [];
    for (let before = ""; before !== null; ) {
      const page = await bus.guest.get(`/api/threads?limit=7&order=${order}&before=${before}`);
      seen.push(...page.threads.map(({ id }) => id));
      before = page.next_cursor;
    }
    expect(seen).toEqual(made.map(({ thread }) => thread.id).reverse());
  }
});

test("messages page forwards and backwards, and filter by priority", async () => {
  const bus = await startBus();
  const path = `/api/threads/${await bus.thread()}/messages`;
  for (const content of "12345")
    await bus.operator.post(path, { content, priority: content === "4" ? "urgent" : "normal" });
  const pages = await Promise.all(
    ["limit=2", "after_seq=2&limit=2", "newest=1&limit=2", "before_seq=4&limit=2", "priority=urgent"].map((query) =>
      bus.guest.get(`${path}?${query}`),
    ),
  );
  expect(pages.map((page) => contents(page).join(""))).toEqual(["12", "34", "45", "23", "4"]);
});

test("unarchiving returns a thread to the state that it had", async () => {
  const bus = await startBus();
  const path = `/api/threads/${await bus.thread()}`;
  await bus.guest.post(`${path}/close`, { summary: "Done." });
  await bus.guest.post(`${path}/archive`);
  expect((await bus.guest.get("/api/threads")).total).toBe(0);
  expect(await bus.guest.post(`${path}/unarchive`)).toMatchObject({
    status: "closed",
    summary: "Done.",
    closed_at: expect.any(String),
  });
});

test("anyone can trash a thread; only the operator restores it or purges it with its files", async () => {
  const bus = await startBus();
  const ids = [await bus.thread(), await bus.thread()];
  for (const id of ids) {
    await bus.operator.post(`/api/threads/${id}/messages`, { content: "kept", images: [{ data: PNG }] });
    await bus.guest.delete(`/api/threads/${id}`);
  }
  expect((await bus.guest.send("GET", "/api/threads?trash=true")).status).toBe(401);
  expect((await bus.operator.get("/api/threads?trash=true")).total).toBe(2);
  await bus.operator.post(`/api/threads/${ids[0]}/purge`);
  await bus.operator.post(`/api/threads/${ids[1]}/restore`);
  expect((await bus.operator.send("POST", `/api/threads/${ids[1]}/purge`)).status).toBe(409);
  expect([
    contents(await bus.guest.get(`/api/threads/${ids[1]}/messages`)),
    readdirSync(bus.home.uploads).length,
  ]).toEqual([["kept"], 1]);
  await bus.guest.delete(`/api/threads/${ids[1]}`);
  await bus.operator.post(`/api/threads/${ids[1]}/purge`);
  expect([readdirSync(bus.home.uploads), bus.app.store.sqlite.query("select * from messages").all()]).toEqual([[], []]);
});

test("the trash keeps a thread for 30 days", async () => {
  const bus = await startBus();
  const [old, recent] = [await bus.thread(), await bus.thread()];
  const trash = bus.app.store.sqlite.query("update threads set deleted_at = ? where id = ?");
  trash.run(Date.now() - 31 * 86_400_000, old);
  trash.run(Date.now() - 29 * 86_400_000, recent);
  await bus.restart();
  await until(() => !bus.app.bus.threads.find(old));
  expect((await bus.operator.post(`/api/threads/${recent}/restore`)).deleted_at).toBeNull();
});

test("an idle thread closes by itself only when that is switched on", async () => {
  const [on, off] = [await startBus({ threadTimeout: 0.002 }), await startBus()];
  const events = await on.guest.events();
  const [kept, closed] = [await off.thread(), await on.thread()];
  expect((await events.first("thread.timeout")).thread_id).toBe(closed);
  expect([
    (await on.guest.get(`/api/threads/${closed}`)).status,
    (await off.guest.get(`/api/threads/${kept}`)).status,
  ]).toEqual(["closed", "discuss"]);
});

test("an export has the summary, images and reactions, and names stay text", async () => {
  const bus = await startBus();
  const path = `/api/threads/${await bus.thread({ topic: '計画 <b>"x"\r\nSet-Cookie: a' })}`;
  const { id } = await bus.guest.post(`${path}/messages`, {
    author: "<i>*me*",
    content: "**Look**",
    images: [{ name: "a](b", data: PNG }],
  });
  await bus.operator.post(`/api/messages/${id}/reactions`, { reaction: "👍" });
  await bus.guest.post(`${path}/close`, { summary: "All agreed." });
  const { body, headers } = await bus.guest.send("GET", `${path}/export`);
  const html = Bun.markdown.html(body);
  for (const part of [
    "計画 &lt;b&gt;",
    "All agreed.",
    "&lt;i&gt;*me* (guest)",
    "<strong>Look</strong>",
    `<img src="${bus.url}/static/uploads/`,
    "👍 (operator)",
  ]) {
    expect(html).toContain(part);
  }
  expect(headers.get("content-disposition")).toMatch(/^attachment; filename="[\w.-]+"; filename\*=UTF-8''[\w%.-]+$/);
  expect(await bus.guest.get(`${path}/export?embed_images=true`)).toContain(`(data:image/png;base64,${PNG})`);
});

test("hand-offs, stop reasons and replies are events, and metrics count them", async () => {
  const bus = await startBus();
  const events = await bus.guest.events();
  const ann = await (await connectMcp(bus.url)).join({ thread_name: "t" });
  await ann.post("one");
  await ann.post("two", { reply_to_msg_id: "1", metadata: { handoff_target: "bob", stop_reason: "impasse" } });
  expect(await events.first("msg.handoff")).toMatchObject({ from_agent: ann.id, to_agent: "bob" });
  expect((await events.first("msg.stop")).reason).toBe("impasse");
  expect((await events.first("msg.reply")).reply_to_msg_id).toBe(`${ann.thread_id}.1`);
  expect(await bus.guest.get("/api/metrics")).toMatchObject({
    threads: { total: 1, by_status: { discuss: 1 } },
    messages: {
      total: 2,
      rate: { last_1m: 2 },
      avg_latency_ms: expect.any(Number),
      stop_reasons: { impasse: 1, error: 0 },
    },
    agents: { total: 1, online: 1 },
  });
});

test("an agent is online while it waits, and goes offline when it falls silent", async () => {
  const bus = await startBus({ heartbeatTimeout: 0.2 });
  const events = await bus.guest.events();
  const mcp = await connectMcp(bus.url);
  const ann = await mcp.join({ thread_name: "t", ide: "ann" });
  const waiting = ann.wait();
  await until(() => bus.app.bus.waiting.in(ann.thread_id).length);
  const bob = await mcp.join({ thread_name: "t", ide: "bob" });
  await events.first("agent.offline", ({ agent_id }) => agent_id === bob.id);
  expect(await bus.guest.get(`/api/threads/${ann.thread_id}/agents`)).toMatchObject([
    { handle: "ann", status: "waiting", is_online: true, is_administrator: true },
    { handle: "bob", status: "offline", is_online: false },
  ]);
  await bob.post("back");
  await waiting;
});

test("a thread is unread from another's message until the operator reads or writes in it", async () => {
  const bus = await startBus();
  const [read, answered, unread] = [await bus.thread(), await bus.thread(), await bus.thread()];
  for (const id of [read, answered, unread]) await bus.guest.post(`/api/threads/${id}/messages`, { content: "news" });
  await bus.operator.patch(`/api/threads/${read}`, { read_seq: 1 });
  await bus.operator.post(`/api/threads/${answered}/messages`, { content: "seen" });
  expect((await bus.operator.get("/api/threads?unread=true")).threads.map(({ id }) => id)).toEqual([unread]);
});

test("null clears a thread's workspace and prompt", async () => {
  const bus = await startBus();
  const path = `/api/threads/${await bus.thread({ workspace: import.meta.dir, system_prompt: "Be brief" })}`;
  const cleared = { workspace: null, system_prompt: null };
  expect((await bus.operator.send("PATCH", path, cleared)).body).toMatchObject(cleared);
});
