import { expect, test } from "bun:test";
import { connectMcp } from "../support/mcp.ts";
import { script } from "../support/scripted-agent.ts";
import { startTeam } from "../support/team.ts";

async function chatterers(flags = {}) {
  const team = await startTeam(flags);
  await team.seat("ann", { steps: [{ say: "@bob ping" }] });
  await team.seat("bob", { steps: [{ say: "@ann pong" }] });
  return team;
}

test("a thread pauses after 12 turns without the operator, and holds its wakes through a restart", async () => {
  const team = await chatterers();
  expect(await team.say("@ann go")).toHaveLength(12);
  const ide = await (await connectMcp(team.bus.url)).join({ thread_id: team.thread });
  expect(await ide.say("@ann are you there?")).toMatchObject({ paused: true });
  await team.bus.restart();
  expect(await team.turns()).toHaveLength(12);
  expect(await team.decisions()).toMatchObject([{ kind: "pause", detail: { reason: "loop" } }]);
  await team.decide(await team.decision(), "continue");
  await team.settled();
  expect(await team.turns()).toHaveLength(24);
  await team.decide(await team.decision("pause"), "stop");
  expect((await team.operator.get(team.path)).paused).toBe(false);
  expect((await team.operator.get(`${team.path}/seats`)).map(({ status }) => status)).toEqual(["stopped", "stopped"]);
});

test("the operator's message lifts that pause, and a guest's does not", async () => {
  const team = await chatterers({ turnLimit: 2 });
  await team.say("@ann go");
  const first = await team.decision();
  await team.bus.guest.post(`${team.path}/messages`, { author: "operator", content: "@ann go on" });
  expect(await team.turns()).toHaveLength(2);
  expect(await team.say("@ann go on")).toHaveLength(2);
  expect((await team.operator.get(`/api/decisions/${first.id}`)).status).toBe("withdrawn");
});

test("a decision counts as a word from the operator", async () => {
  const team = await startTeam({ turnLimit: 2 });
  await team.seat("ann", { steps: [{ say: "@bob ping" }] });
  await team.seat("bob", { steps: [{ say: "@ann pong" }], turns: [[{ ask: { command: "ls" } }, { say: " @ann" }]] });
  await team.post("@ann go");
  await team.decide(await team.decision("permission"), "yes");
  await team.decision("pause");
  expect(await team.turns()).toHaveLength(4);
});

test("a budget of turns pauses the thread until it is raised", async () => {
  const team = await chatterers();
  await team.operator.put(`${team.path}/budget`, { turns: 3 });
  expect(await team.say("@ann go")).toHaveLength(3);
  expect(await team.say("@ann more")).toEqual([]);
  await team.decide(await team.decision("pause"), "continue");
  await team.settled();
  expect(await team.operator.get(`${team.path}/budget`)).toMatchObject({ turns: 6, cost: null, spent: { turns: 6 } });
  await team.decide(await team.decision("pause"), "continue");
  await team.settled();
  expect(await team.operator.get(`${team.path}/budget`)).toMatchObject({ turns: 9, spent: { turns: 9 } });
  await team.operator.put(`${team.path}/budget`, { turns: 10 });
  await team.settled();
  expect([(await team.turns()).length, (await team.decisions()).length]).toEqual([10, 1]);
  expect((await team.operator.send("PUT", `${team.path}/budget`, { cost: -1 })).status).toBe(400);
});

test("cost adds up over sessions, and time and cost can be budgeted", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann", { forgets: true });
  const costing = (amount: number) =>
    script({ usage: { used: 5, size: 9, cost: { amount, currency: "USD" } } }, { say: "ok" });
  await team.operator.put(`${team.path}/budget`, { cost: 1 });
  await team.say(costing(0.1));
  await team.say(costing(0.3));
  await team.bus.restart();
  expect(await team.decisions()).toEqual([]);
  await team.say(costing(0.8));
  expect(await ann.view()).toMatchObject({
    usage: { used: 5 },
    totals: { turns: 3, cost: { amount: 1.1, currency: "USD" } },
  });
  expect((await team.decision("pause")).title).toContain("cost");
  await team.operator.put(`${team.path}/budget`, {});
  expect(await team.decisions()).toEqual([]);
  await team.operator.put(`${team.path}/budget`, { time_ms: 1 });
  expect(await team.say("hi")).toEqual([]);
  expect((await team.decision("pause")).title).toContain("time");
});
