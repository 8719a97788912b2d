import { expect, test } from "bun:test";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/bus.ts";
import { startExecutable } from "../support/executable.ts";
import { contents } from "../support/mcp.ts";
import { until } from "../support/rest.ts";
import { isRunning, script } from "../support/scripted-agent.ts";
import { inThread, startTeam } from "../support/team.ts";

const gone = (agent) => until(() => !agent.pids().some(isRunning));

test("an idle seat gives up its process, and resumes its session with its options", async () => {
  const team = await startTeam({ seatIdleTimeout: 0.05 });
  const ann = await team.seat("ann", { options: "config" });
  await team.say("one");
  await gone(ann);
  expect(await team.operator.get("/api/seats")).toEqual([]);
  await expect(team.operator.patch(`/api/seats/${ann.id}`, { options: { model: "huge" } })).rejects.toThrow(
    "small, large",
  );
  const asleep = await team.operator.patch(`/api/seats/${ann.id}`, { options: { model: "large", fast: true } });
  expect(asleep).toMatchObject({
    status: "asleep",
    options: [{ value: "default" }, { value: "large" }, { value: true }],
  });
  expect(await team.say(script({ echo: "options" }))).toEqual(['ann: {"mode":"default","model":"large","fast":true}']);
  expect([ann.received("session/new").length, ann.received("session/load").length]).toEqual([1, 1]);
  expect(ann.prompts()[1]).not.toContain("You are");
  expect(await team.messages()).toHaveLength(4);
});

test("a seat starts again, in the same session, when its adapter's variables or servers have changed", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann");
  await team.say("one");
  await team.operator.patch("/api/adapters/ann", { name: "Ann" });
  await team.say("two");
  expect(ann.pids()).toHaveLength(1);
  await team.operator.patch("/api/adapters/ann", { env: { API_KEY: "a-new-key" } });
  await team.say("three");
  expect(ann.pids()).toHaveLength(2);
  await team.operator.post("/api/mcp-servers", { name: "more", command: "/bin/true", adapters: ["ann"] });
  expect(await team.say("four")).toEqual(["ann: Hello from ann"]);
  expect(ann.pids()).toHaveLength(3);
  expect([ann.received("session/new").length, ann.received("session/load").length]).toEqual([1, 2]);
});

test("null takes away a seat's role and its own workspace", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann", { steps: [{ echo: "cwd" }] }, { role: "Review", workspace: scratch() });
  expect((await team.operator.patch(`/api/seats/${ann.id}`, { role: null, workspace: null })).role).toBeNull();
  expect(await team.say("where?")).toEqual([`ann: ${team.workspace}`]);
});

test("an option is set at once on a running seat", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann", { options: "modes", steps: [{ echo: "options" }] });
  await team.say("one");
  await team.operator.patch(`/api/seats/${ann.id}`, { options: { mode: "plan" } });
  expect((await team.say("two"))[0]).toContain('"mode":"plan"');
  expect(await team.operator.get("/api/seats")).toMatchObject([{ id: ann.id, status: "idle" }]);
});

test("a session that the agent has forgotten is given the thread so far, within a limit", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann", { forgets: true, sessionId: "always-the-same" });
  await team.say(`ancient ${"x".repeat(60_000)}`);
  await team.say("recent");
  await team.bus.restart();
  await team.say("now");
  await team.say("next");
  const [, , third, fourth] = ann.prompts();
  expect(third).toMatch(/You are @ann[\s\S]*recent[\s\S]*Hello from ann[\s\S]*New messages[\s\S]*now/);
  expect(third).not.toContain("ancient");
  expect(fourth).not.toContain("recent");
});

test("a seat that is moved to another folder starts there", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann", { steps: [{ echo: "cwd" }] });
  await team.say("one");
  const workspace = scratch();
  await team.operator.patch(`/api/seats/${ann.id}`, { workspace });
  expect(await team.say("two")).toEqual([`ann: ${workspace}`]);
  expect(ann.pids().map(isRunning)).toEqual([false, true]);
  rmSync(workspace, { recursive: true });
  expect((await team.say("three"))[0]).toContain(`${workspace} is gone`);
});

test("a failure is shown with its turn, and Retry loses no message and still answers who asked", async () => {
  const team = await startTeam();
  await team.seat("ann", { turns: [[{ say: "@bob the task" }], [{ say: "waiting" }], [{ say: "thanks" }]] });
  const bob = await team.seat("bob", { turns: [[{ say: "half" }, { stderr: "out of memory\n" }, { crash: 7 }]] });
  await expect(team.operator.post(`/api/seats/${bob.id}/retry`)).rejects.toThrow("409");
  await team.say("go");
  const failed = (await team.turns())[1];
  expect(failed).toMatchObject({
    status: "failed",
    error_kind: "crashed",
    error: expect.stringMatching(/7[\s\S]*out of memory/),
  });
  const notice = (await team.messages())[2];
  expect(notice).toMatchObject({
    author_kind: "system",
    turn_id: failed.id,
    content: expect.stringContaining("Retry"),
  });
  expect(notice.content).not.toContain("out of memory");
  expect((await team.operator.get(`/api/turns/${failed.id}`)).card.parts).toEqual([{ type: "text", text: "half" }]);
  expect((await bob.view()).status).toBe("failed");
  await team.operator.post(`/api/seats/${bob.id}/retry`);
  await team.settled();
  expect(bob.prompts()[1]).toContain("the task");
  expect(contents(await team.messages()).slice(3)).toEqual(["waiting", "Hello from bob", "thanks"]);
});

test("Retry after Stop repeats all of the turn's messages, also those of a failed turn before it", async () => {
  const team = await startTeam();
  const fail = { code: -32603, message: "Overloaded" };
  const ann = await team.seat("ann", { turns: [[{ say: "done" }], [{ fail }], [{ hang: true }]] });
  await team.say("alpha");
  await team.say("beta");
  await team.post("gamma");
  await until(() => ann.prompts().length === 3);
  await team.operator.post(`/api/seats/${ann.id}/cancel`);
  await team.settled();
  await team.operator.post(`/api/seats/${ann.id}/retry`);
  await team.settled();
  expect(ann.prompts()[3]!.match(/alpha|beta|gamma/g)).toEqual(["beta", "gamma"]);
});

test("a turn that needed a login is run again after the login", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann", { login: "browser" });
  expect((await team.say("hello"))[0]).toContain("parley agents login ann");
  await team.operator.post("/api/adapters/ann/login", { method: "browser" });
  await until(async () => (await team.messages()).at(-1).content === "Hello from ann");
  expect(ann.prompts()[0]).toContain("hello");
});

test.each(["stop", "kill"] as const)(
  "a turn cut off by a %s is failed, keeps its card, and can be retried",
  async (how) => {
    const bus = await startExecutable();
    const team = inThread(bus.operator, await bus.thread({ workspace: scratch() }));
    const ann = await team.seat("ann", { turns: [[{ say: "so far" }, { ask: { command: "ls" } }]] });
    await team.post("work");
    await team.decision();
    await bus[how]();
    await gone(ann);
    await bus.restart();
    const [turn] = await team.turns();
    expect(turn).toMatchObject({ status: "failed", error_kind: "interrupted", message_seq: 2 });
    await until(async () => (await team.turns())[0].tool_calls === 1);
    expect((await bus.operator.get(`/api/turns/${turn.id}`)).card.parts[0].text).toBe("so far");
    expect(await team.decisions()).toEqual([]);
    await bus.operator.post(`/api/seats/${ann.id}/retry`);
    await team.settled();
    expect((await team.messages()).at(-1).content).toBe("Hello from ann");
    expect(ann.received("session/load")).toHaveLength(1);
  },
);

test("a wake that was waiting for a running turn is taken up after a restart", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann", { turns: [[{ hang: true }]] });
  await team.post("one");
  await until(() => ann.prompts().length);
  await team.post("two");
  await team.bus.restart();
  await until(async () => (await team.turns())[1]?.status === "completed");
  expect(ann.prompts()[1]).toMatch(/one[\s\S]*two/);
});

test("Stop ends a turn whose agent is still starting, and keeps its message", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann", { before: { "session/new": [{ wait: "open" }] } });
  await team.post("first");
  await until(() => ann.received("session/new").length);
  expect((await ann.view()).status).toBe("starting");
  await team.operator.post(`/api/seats/${ann.id}/cancel`);
  await team.settled();
  await gone(ann);
  await ann.release("open");
  await team.say("second");
  expect(ann.prompts()).toEqual([expect.stringMatching(/first[\s\S]*second/)]);
});

test.each([
  ["closing its thread", "POST", "THREAD/close"],
  ["archiving its thread", "POST", "THREAD/archive"],
  ["deleting its thread", "DELETE", "THREAD"],
  ["removing it", "DELETE", "/api/seats/SEAT"],
  ["disabling its adapter", "PATCH", "/api/adapters/ann"],
  ["removing its adapter", "DELETE", "/api/adapters/ann"],
])("%s stops a seat", async (_what, method, path) => {
  const team = await startTeam();
  const events = await team.operator.events();
  const ann = await team.seat("ann", { steps: [{ ask: { command: "ls" } }] });
  await team.post("work");
  await team.decision();
  const reply = await team.operator.send(method, path.replace("THREAD", team.path).replace("SEAT", ann.id), {
    enabled: false,
  });
  expect(reply.status).toBe(200);
  expect((await events.first("turn.ended")).status).toBe("cancelled");
  await gone(ann);
  expect(await team.operator.get("/api/decisions")).toEqual([]);
  expect(await team.operator.get("/api/seats")).toEqual([]);
});

test("a disabled adapter is not seated, and its seat says why it cannot work", async () => {
  const team = await startTeam();
  await team.adapter("bob");
  await team.seat("ann");
  for (const id of ["ann", "bob"]) await team.operator.patch(`/api/adapters/${id}`, { enabled: false });
  await expect(team.operator.post(`${team.path}/seats`, { adapter: "bob" })).rejects.toThrow("disabled");
  expect(await team.say("@ann @bob hi")).toEqual([expect.stringMatching(/^system: @ann failed: .*disabled/)]);
});

test("purging a thread deletes its transcripts and no others", async () => {
  const team = await startTeam();
  await team.seat("ann");
  const other = inThread(team.operator, await team.bus.thread({ workspace: team.workspace }));
  await Promise.all([team.say("hi"), other.say("@ann hi")]);
  await team.post(script({ hang: true }));
  await team.operator.delete(team.path);
  await team.operator.post(`${team.path}/purge`);
  await until(() => readdirSync(join(team.bus.home.transcripts, "ann")).length === 1);
  expect(await team.operator.get(`/api/turns/${(await other.turns())[0].id}/transcript`)).toContain("Hello from ann");
});

test("removing an adapter with its history deletes its own threads, and keeps those that it shared", async () => {
  const team = await startTeam();
  await team.seat("ann");
  await team.seat("bob");
  const own = inThread(team.operator, await team.bus.thread({ workspace: team.workspace }));
  await Promise.all([team.say("hi"), own.say("@ann hi")]);
  await team.operator.delete("/api/adapters/ann?delete_history=true");
  await until(async () => (await team.operator.send("GET", own.path)).status === 404);
  expect(contents(await team.messages())).toEqual(["hi", "Hello from ann"]);
  expect((await team.operator.get(`/api/turns/${(await team.turns())[0].id}`)).card.parts).toEqual([]);
});
