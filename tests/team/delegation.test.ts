import { expect, test } from "bun:test";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/bus.ts";
import { connectMcp, contents } from "../support/mcp.ts";
import { until } from "../support/rest.ts";
import { script } from "../support/scripted-agent.ts";
import { inThread, startTeam } from "../support/team.ts";

const delegates = (task: string, more = {}) => ({
  mcp: "delegate_to_agent",
  args: { agent_type: "kid", task, ...more },
});

/** A thread with an MCP agent, and an adapter for it to delegate to. */
async function setUp(flags = {}, body = {}) {
  const team = await startTeam({ delegation: true, ...flags }, body);
  const kid = await team.adapter("kid", { options: "config" });
  const mcp = await connectMcp(team.bus.url, { kind: "2.x on 2026" });
  const ide = await mcp.join({ thread_id: team.thread });
  const call = (name: string, args: object) => mcp.json(name, { reply_token: ide.reply_token, ...args });
  const status = async (id: string, wait_ms = 0) =>
    (await call("get_delegation_status", { task_ids: [id], wait_ms })).tasks[0];
  return {
    team,
    kid,
    mcp,
    ide,
    call,
    status,
    delegate: (task: string, more = {}) => call("delegate_to_agent", { agent_type: "custom:kid", task, ...more }),
    result: (id: string) =>
      until(async () => {
        const task = await status(id, 50_000);
        return task.status !== "running" && task;
      }) as Promise<any>,
    children: async (parent = team.thread) =>
      (await team.operator.get("/api/threads")).threads
        .filter(({ parent_id }) => parent_id === parent)
        .map(({ id }) => inThread(team.operator, id)),
  };
}

test("a task runs in a child thread, which can be continued, and its result survives a restart", async () => {
  const { team, delegate, result, status, kid } = await setUp();
  await team.operator.patch("/api/adapters/kid", { defaults: { model: "large" } });
  mkdirSync(join(team.workspace, "sub"));
  const { task_id } = await delegate(`Count them\n${script({ echo: "options" })}`, { working_dir: "sub" });
  const done = await result(task_id);
  expect(done).toEqual({ task_id, status: "completed", text: expect.stringContaining('"model":"large"') });
  const child = inThread(team.operator, task_id);
  expect(await team.operator.get(child.path)).toMatchObject({
    parent_id: team.thread,
    topic: expect.stringMatching(/^Count them/),
  });
  expect(kid.starts().at(-1)!.cwd).toBe(join(team.workspace, "sub"));
  await team.bus.restart();
  expect(await child.say("one more thing")).toEqual(["kid: Hello from kid"]);
  expect(await status(task_id)).toEqual(done);
});

test("an MCP agent that does not wait for the result gets it as a message", async () => {
  const { ide, delegate } = await setUp();
  const { task_id } = await delegate("work");
  expect(contents((await ide.wait()).messages)).toEqual([
    `Task ${task_id}, delegated to kid, completed.\n\nHello from kid`,
  ]);
});

test("a task reports what blocks it, fails with the reason, and can be cancelled by its owner alone", async () => {
  const { team, mcp, delegate, status, result, call } = await setUp();
  const { task_id } = await delegate(script({ ask: { command: "make" } }));
  expect(await until(async () => (await status(task_id, 20)).blocked_on)).toEqual({
    kind: "permission",
    title: "@kid: make",
  });
  const other = await mcp.join({ thread_id: team.thread });
  expect((await call("cancel_delegation", { task_id, reply_token: other.reply_token })).error).toBe("NOT_FOUND");
  expect(await call("cancel_delegation", { task_id })).toEqual({ task_id, status: "canceled" });
  await team.settled();
  expect([(await status(task_id)).status, await team.operator.get("/api/decisions"), await team.messages()]).toEqual([
    "canceled",
    [],
    [],
  ]);
  const crashed = await delegate(script({ crash: 9 }));
  expect(await result(crashed.task_id)).toMatchObject({ status: "failed", text: expect.stringContaining("9") });
});

test("a task's folder, target and number are limited", async () => {
  const { team, mcp, delegate, children } = await setUp({ delegationConcurrency: 1 });
  mkdirSync(join(team.workspace, ".claude"));
  symlinkSync(scratch(), join(team.workspace, "link"));
  for (const working_dir of ["..", "/", "link", ".claude", "missing"])
    expect([working_dir, (await delegate("x", { working_dir })).error]).toEqual([working_dir, "INVALID_ARGUMENT"]);
  await team.adapter("off");
  await team.operator.patch("/api/adapters/off", { enabled: false });
  expect((await delegate("x", { agent_type: "off" })).detail).toContain("custom:kid");
  const { tools } = await mcp.client.listTools();
  const targets = tools.find(({ name }) => name === "delegate_to_agent").inputSchema.properties.agent_type.enum;
  expect(targets).toEqual(["custom:kid"]);
  expect((await mcp.json("delegate_to_agent", { thread_id: team.thread, agent_type: "kid", task: "x" })).error).toBe(
    "AUTHENTICATION_REQUIRED",
  );
  expect(await children()).toEqual([]);
  await delegate(script({ hang: true }));
  expect((await delegate("x")).error).toBe("RATE_LIMITED");
});

test("with no workspace the operator is asked for one, which has to hold the task's folder", async () => {
  const { team, delegate, status, result } = await setUp({}, { workspace: undefined });
  const declined = await delegate("x");
  await team.decide(await team.decision("workspace"), "cancel");
  expect((await status(declined.task_id)).status).toBe("canceled");
  const inside = await delegate(script({ echo: "cwd" }));
  const outside = await delegate("x", { working_dir: scratch() });
  expect(await status(inside.task_id)).toMatchObject({ status: "running", blocked_on: { kind: "workspace" } });
  expect(await team.operator.get("/api/decisions")).toHaveLength(1);
  await team.decide(await team.decision("workspace"), "use", { workspace: team.workspace });
  expect((await result(inside.task_id)).text).toBe(team.workspace);
  expect(await result(outside.task_id)).toMatchObject({
    status: "failed",
    text: expect.stringContaining("working_dir"),
  });
});

test("a result that comes after a seat's turn wakes it, and one that it fetched does not", async () => {
  const { team, kid } = await setUp();
  const ann = await team.seat("ann", {
    turns: [[delegates(script({ wait: "go" }, { say: "@ann 42" }))], [{ say: "it is 42" }]],
  });
  await team.post("go");
  await until(async () => (await team.turns())[0].status === "completed");
  await kid.release("go");
  await team.settled();
  expect(contents(await team.messages()).slice(2)).toEqual([expect.stringContaining("@ann 42"), "it is 42"]);

  await team.post(script({ wait: "end" }, { say: "fetched" }));
  const asAnn = await connectMcp(team.bus.url, { bearer: team.bus.app.bus.identity.bearerOf(ann.id) });
  const { task_id } = await asAnn.json("delegate_to_agent", { agent_type: "kid", task: "x" });
  const { tasks } = await asAnn.json("get_delegation_status", { task_ids: [task_id], wait_ms: 50_000 });
  expect(tasks).toMatchObject([{ status: "completed", text: "Hello from kid" }]);
  await ann.release("end");
  await team.settled();
  expect((await team.messages()).at(-1).content).toBe("fetched");
});

test("a task that delegates is done when its own tasks are, and depth is limited", async () => {
  const { delegate, result, team, children } = await setUp();
  const tooDeep = script(delegates("third level"));
  const { task_id } = await delegate(script(delegates(tooDeep)));
  expect((await result(task_id)).text).toBe("Hello from kid");
  const [grandchild] = await children(task_id);
  expect((await grandchild.messages()).at(-1)).toMatchObject({
    author: "kid-task",
    content: expect.stringContaining("2 deep"),
  });
  expect(await inThread(team.operator, task_id).turns()).toHaveLength(2);
});

test("a child's policy is never wider than its parent's turn, and tightens with it", async () => {
  const { team, children } = await setUp({ permissions: "allow" });
  const ann = await team.seat("ann", { steps: [delegates(script({ hang: true }))] }, { permissions: "workspace" });
  const policies = async () =>
    Promise.all((await children()).map(async ({ path }) => (await team.operator.get(`${path}/seats`))[0].permissions));
  await team.post("go");
  await until(async () => (await children()).length === 1);
  await team.bus.guest.post(`${team.path}/messages`, { author: "g", content: "@ann again" });
  await until(async () => (await children()).length === 2);
  expect((await policies()).sort()).toEqual(["ask", "workspace"]);
  await team.operator.patch(`/api/seats/${ann.id}`, { permissions: "read-only" });
  expect(await policies()).toEqual(["read-only", "read-only"]);
});

test.each([
  ["workspace", "auto", "default"],
  ["workspace", "plan", "plan"],
  ["allow", "auto", "auto"],
])("under %s, a task whose adapter defaults to the mode %s runs in %s", async (permissions, mode, expected) => {
  const { team, delegate, result } = await setUp({ permissions });
  await team.operator.patch("/api/adapters/kid", { defaults: { mode, model: "large" } });
  const { text } = await result((await delegate(script({ echo: "options" }))).task_id);
  expect(JSON.parse(text)).toMatchObject({ mode: expected, model: "large" });
});

test("tightening the parent takes its task out of a mode that does not ask, in mid-turn and for good", async () => {
  const { team, kid, children } = await setUp();
  await team.operator.patch("/api/adapters/kid", { defaults: { mode: "auto" } });
  const ann = await team.seat("ann", { turns: [[delegates(script({ hang: true }))]] }, { permissions: "allow" });
  await team.post("go");
  await until(() => kid.prompts().length);
  await team.operator.patch(`/api/seats/${ann.id}`, { permissions: "workspace" });
  await until(() => kid.received("session/set_config_option").some(({ value }) => value === "default"));
  await team.operator.post(`${team.path}/stop`);
  await team.settled();
  const [child] = await children();
  expect((await child.say(script({ echo: "options" }))).at(-1)).toContain('"mode":"default"');
});

test("stopping the parent reaches the tasks of a task that has failed", async () => {
  const { team, children } = await setUp();
  const failing = script(delegates(script({ hang: true })), { crash: 1 });
  const ann = await team.seat("ann", { turns: [[delegates(failing)], [{ say: "noted" }]] });
  await team.post("go");
  await until(async () => contents(await team.messages()).includes("noted"));
  await team.operator.post(`/api/seats/${ann.id}/cancel`);
  await team.settled();
  const [grandchild] = await children((await children())[0].thread);
  expect(await grandchild.turns()).toMatchObject([{ status: "cancelled" }]);
});

test("a task's claims end with it", async () => {
  const { delegate, result, call } = await setUp();
  const { task_id } = await delegate(script({ mcp: "files_claim", args: { paths: ["a.txt"] } }));
  expect((await result(task_id)).text).toContain('"claimed":["a.txt"]');
  expect(await call("files_claim", { paths: ["a.txt"] })).toEqual({ claimed: ["a.txt"] });
});

test("stopping the parent, or closing its thread, cancels its tasks", async () => {
  const { team, kid, children, delegate, status } = await setUp();
  const ann = await team.seat("ann", { steps: [delegates(script({ hang: true })), { hang: true }] });
  await team.post("go");
  await until(() => kid.prompts().length);
  await team.operator.post(`/api/seats/${ann.id}/cancel`);
  await team.settled();
  expect(await (await children())[0].turns()).toMatchObject([{ status: "cancelled" }]);
  expect(await team.turns()).toHaveLength(1);
  const { task_id } = await delegate(script({ hang: true }));
  await team.operator.post(`${team.path}/close`);
  await team.settled();
  expect((await status(task_id)).status).toBe("canceled");
});

test("tasks spend their parent's budget, and the operator's word in the parent counts for them", async () => {
  const { team, delegate, result } = await setUp({ turnLimit: 1 });
  await team.operator.put(`${team.path}/budget`, { turns: 2 });
  const { task_id } = await delegate("x");
  await result(task_id);
  const child = inThread(team.operator, task_id);
  await team.bus.guest.post(`${child.path}/messages`, { author: "g", content: "@kid more" });
  await child.decision("pause");
  await team.say("carry on");
  expect(await child.turns()).toHaveLength(2);
  expect((await team.decision("pause")).detail.reason).toBe("budget");
  expect((await delegate("y")).detail).toContain("paused");
});

test("a task with a worktree works on a branch of its own, which is committed when it ends", async () => {
  const { team, delegate, result } = await setUp();
  expect((await delegate("x", { worktree: true })).detail).toContain("git repository");
  const git = (...args: string[]) =>
    Bun.$`git -c user.name=t -c user.email=t@example.com ${args}`.cwd(team.workspace).text();
  await git("init", "-q");
  await git("commit", "-q", "--allow-empty", "-m", "start");
  const { task_id } = await delegate(script({ write: "a.txt", content: "from the task" }), { worktree: true });
  const { worktree } = await result(task_id);
  expect(existsSync(join(team.workspace, "a.txt"))).toBe(false);
  expect(await git("show", `${worktree.branch}:a.txt`)).toBe("from the task");
});
