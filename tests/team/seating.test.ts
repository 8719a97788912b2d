import { expect, test } from "bun:test";
import { script } from "../support/scripted-agent.ts";
import { inThread, startTeam } from "../support/team.ts";

test("a seat that cannot be added says why, and leaves nothing", async () => {
  const team = await startTeam();
  await team.seat("ann");
  const refusals = [
    [{ adapter: "nobody" }, 404, "nobody"],
    [{ handle: "ANN" }, 409, "taken"],
    [{ handle: "all" }, 409, "reserved"],
    [{ handle: "two words" }, 400, "two-words"],
    [{ workspace: "relative" }, 400, "absolute"],
    [{ permissions: "root" }, 400, "read-only"],
    [{ worktree: true }, 400, "git repository"],
  ] as const;
  for (const [body, status, detail] of refusals) {
    const reply = await team.operator.send("POST", `${team.path}/seats`, { adapter: "ann", ...body });
    expect(reply).toMatchObject({ status, body: { detail: expect.stringContaining(detail) } });
  }
  expect(await team.operator.get(`${team.path}/agents`)).toHaveLength(1);
  expect(await team.operator.post(`${team.path}/seats`, { adapter: "custom:ann" })).toMatchObject({
    handle: "ann-2",
    is_lead: false,
  });
});

test("a new seat takes its adapter's defaults and the bus's policy", async () => {
  const team = await startTeam({ permissions: "allow" });
  await team.adapter("ann", { options: "config" });
  await team.operator.patch("/api/adapters/ann", { defaults: { model: "large", fast: true } });
  expect((await team.say(`@ann ${script({ echo: "options" })}`))[0]).toContain('"model":"large","fast":true');
  expect(await team.operator.get(`${team.path}/seats`)).toMatchObject([{ permissions: "allow" }]);
});

test("a seat reaches the bus's tools as itself, over HTTP or stdio, and never has the operator's token", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann");
  const bob = await team.seat("bob", { http: false });
  const cat = await team.seat("cat", { mcp: "reject" });
  await team.say(`@ann @bob ${script({ mcp: "msg_react", args: { message_id: "1", reaction: "seen" } })}`);
  await team.say(`@cat ${script({ say: "hi" })}`);
  expect((await team.messages())[0].reactions.map(({ agent_id }) => agent_id).sort()).toEqual([ann.id, bob.id].sort());
  expect([(await bob.view()).bus_tools, (await cat.view()).bus_tools]).toEqual(["connected", "unsupported"]);
  expect(JSON.stringify([bob.starts(), bob.received("session/new")])).not.toContain(team.bus.token);
});

test("a template starts its team, for the operator only, and all of it or none", async () => {
  const team = await startTeam();
  const ann = await team.adapter("ann");
  const seats = [
    { adapter: "ann", handle: "builder", role: "Build it." },
    { adapter: "ann", handle: "reviewer", role: "Review it.", permissions: "read-only" },
  ];
  await team.operator.post("/api/templates", { id: "pair", name: "Pair", seats });
  await team.operator.post("/api/templates", { id: "broken", name: "Broken", seats: [seats[0], { adapter: "gone" }] });
  const pair = inThread(team.operator, await team.bus.thread({ template: "pair", workspace: team.workspace }));
  expect(await team.operator.get(`${pair.path}/seats`)).toMatchObject([
    { handle: "builder", is_lead: true },
    { handle: "reviewer", permissions: "read-only" },
  ]);
  expect(await pair.say("go")).toEqual(["builder: Hello from ann"]);
  expect(ann.prompts()[0]).toMatch(/@reviewer[\s\S]*Build it\./);

  const guests = await team.bus.guest.post("/api/threads", { topic: "mine", template: "pair" });
  expect(await team.operator.get(`/api/threads/${guests.id}/seats`)).toEqual([]);
  await expect(team.bus.thread({ template: "broken" })).rejects.toThrow("gone");
  expect((await team.operator.get("/api/threads")).threads).toHaveLength(3);
});

test("a remote seat is asked a path on its own machine, and gets no files and no bus", async () => {
  const team = await startTeam();
  const ann = await team.adapter("ann", {}, { remote: true });
  await team.post(`@ann ${script({ echo: "cwd" })}`);
  await team.decide(await team.decision("workspace"), "use", { workspace: "/srv/elsewhere" });
  await team.settled();
  expect((await team.messages())[1].content).toBe("/srv/elsewhere");
  expect(ann.received("session/new")[0].mcpServers).toEqual([]);
  expect(ann.received("initialize")[0].clientCapabilities.fs?.readTextFile).toBeFalsy();
  expect((await team.operator.get(team.path)).workspace).toBe(team.workspace);
});
