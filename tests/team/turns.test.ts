import { expect, test } from "bun:test";
import { until } from "../support/rest.ts";
import { noise } from "../support/samples.ts";
import { script } from "../support/scripted-agent.ts";
import { startTeam } from "../support/team.ts";

/** Builds a card from events, as the console does. */
function replay(updates, card: any = { parts: [], plan: [], usage: null }) {
  for (const patch of structuredClone(updates).flatMap(({ patches }) => patches)) {
    if ("append" in patch) card.parts[patch.index].text += patch.append;
    else if ("part" in patch) card.parts[patch.index] = patch.part;
    else Object.assign(card, patch);
  }
  return card;
}

const updatesIn = (events) => events.seen.flatMap(({ type, payload }) => (type === "turn.update" ? [payload] : []));

test("the events of a turn build the card that is read back later, also from a snapshot in the middle", async () => {
  const team = await startTeam();
  const [events, guests] = [await team.operator.events(), await team.bus.guest.events()];
  const ann = await team.seat("ann");
  await team.post(
    script(
      { think: "hm" },
      { plan: [{ content: "look" }] },
      { flood: 5000 },
      { wait: "go" },
      { flood: 5000 },
      { tool: { command: "ls", output: "a" } },
      { usage: { used: 1, size: 2 } },
    ),
  );
  const { turn_id } = await events.first("turn.update");
  const middle = await team.operator.get(`/api/turns/${turn_id}`);
  await ann.release("go");
  await events.first("turn.ended");
  const updates = updatesIn(events);
  const { card } = await team.operator.get(`/api/turns/${turn_id}`);
  expect(card.parts[1].text).toHaveLength(50_000);
  expect(updates.map(({ version }) => version)).toEqual(updates.map((_, at) => at + 1));
  expect(updates.length).toBeLessThan(2500);
  expect(replay(updates)).toEqual(card);
  expect(replay(updates.slice(middle.version), middle.card)).toEqual(card);
  await guests.first("msg.new", ({ author }) => author === "ann");
  expect(guests.seen.filter(({ type }) => /^(turn|seat|decision)\./.test(type))).toEqual([]);
});

test("keys are masked in answers, cards and events, also when they come in pieces", async () => {
  const team = await startTeam();
  const events = await team.operator.events();
  const [key, own] = [`ghp_${noise(36)}`, noise(20)];
  const turns = [
    [
      { say: `it is ${key.slice(0, 20)}` },
      { wait: "go" },
      { say: `${key.slice(20)}, ` },
      { echo: "$SOME_API_KEY" },
      { echo: "$SOME_MODEL" },
      { tool: { command: `echo ${key}`, output: `${team.bus.token} ${own}` } },
    ],
  ];
  const ann = await team.adapter("ann", { turns } as never, {
    env: { SOME_API_KEY: own, SOME_MODEL: "a-model-with-a-long-name" },
  });
  await team.post("@ann go");
  const { turn_id } = await events.first("turn.update");
  await ann.release("go");
  await events.first("turn.ended");
  expect((await team.messages())[1].content).toBe("it is [masked GitHub token], ••••a-model-with-a-long-name");
  const live = replay(updatesIn(events));
  await team.bus.restart();
  const { card } = await team.operator.get(`/api/turns/${turn_id}`);
  expect(live).toEqual(card);
  for (const secret of [key.slice(20), own, team.bus.token])
    expect(JSON.stringify([events.seen, card])).not.toContain(secret);
});

test("an answer over the limit of a message is posted whole, in parts, and wakes once", async () => {
  const team = await startTeam();
  const line = `${"é".repeat(999)}\n`;
  await team.seat("ann", {
    steps: [{ say: "PASS" }],
    turns: [[{ say: "@bob\n" }, { flood: 700, text: line }, { say: "@bob" }]],
  });
  await team.seat("bob");
  await team.say("go");
  const parts = (await team.messages()).filter(({ author }) => author === "ann");
  expect(parts.map(({ content }) => content).join("")).toBe(`@bob\n${line.repeat(700)}@bob`);
  expect(parts.map(({ turn_id }) => turn_id !== null)).toEqual([true, false]);
  expect((await team.turns()).map(({ handle }) => handle)).toEqual(["ann", "bob", "ann"]);
});

test("a turn that says nothing, or is cut short, says so", async () => {
  const team = await startTeam();
  await team.seat("ann");
  expect(await team.say(script({ tool: { command: "ls" } }))).toEqual([
    "system: @ann ended its turn without an answer.",
  ]);
  expect(await team.say(script({ say: "and then" }, { stop: "max_tokens" }))).toEqual([
    "ann: and then",
    "system: @ann ended early: it reached its token limit.",
  ]);
});

test("turns are listed oldest first, by page or by id, each with its own lines of the transcript", async () => {
  const team = await startTeam();
  await team.seat("ann");
  for (const say of ["one", "two", "three"]) await team.say(script({ say }));
  await team.post(script({ hang: true }));
  const ids = (await team.turns()).map(({ id }) => id);
  const list = async (query: string) =>
    (await team.operator.get(`${team.path}/turns?${query}`)).map(({ id }) => ids.indexOf(id));
  expect(await list("limit=2")).toEqual([2, 3]);
  expect(await list(`limit=1&before=${ids[2]}`)).toEqual([1]);
  expect(await list(`limit=2&after=${ids[0]}`)).toEqual([1, 2]);
  expect(await list(`ids=${ids[2]},${ids[0]},nothing`)).toEqual([0, 2]);
  expect(await list("status=running")).toEqual([3]);
  const kinds = async (id: string) =>
    (await team.operator.get(`/api/turns/${id}/transcript`))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).k ?? "header");
  expect((await kinds(ids[0]))[0]).toBe("header");
  expect(await kinds(ids[1])).toEqual(["prompt", "update", "turn_end"]);
});

test("a seat's folder is announced when its thread's changes", async () => {
  const team = await startTeam();
  const events = await team.operator.events();
  const ann = await team.seat("ann");
  await team.operator.patch(team.path, { workspace: team.bus.env.HOME });
  expect((await events.first("seat.changed", ({ workspace }) => workspace === team.bus.env.HOME)).id).toBe(ann.id);
});

test("a seat's status is announced as it changes", async () => {
  const team = await startTeam();
  const events = await team.operator.events();
  await team.seat("ann", { steps: [{ ask: { command: "ls" } }, { wait: "never" }] });
  const shows = (status: string) =>
    until(() => events.seen.findLast(({ type }) => type === "seat.changed")?.payload.status === status);
  await shows("asleep");
  await team.post("go");
  await shows("blocked");
  await team.decide(await team.decision(), "yes");
  await shows("working");
  expect(await team.operator.get(`${team.path}/agents`)).toMatchObject([{ handle: "ann", status: "working" }]);
  await team.operator.post(`${team.path}/stop`);
  await shows("stopped");
});

test("what a seat writes after its turn is posted once, and wakes whom it names", async () => {
  const team = await startTeam({ quietTimeout: 0.1 });
  const turns = [[{ say: "started" }]];
  const ann = await team.seat("ann", { turns, afterwards: [{ wait: "built" }, { say: "@bob it is built" }] });
  await team.seat("bob", { steps: [{ hang: true }] });
  expect(await team.say("build")).toEqual(["ann: started"]);
  await ann.release("built");
  await until(async () => (await team.turns()).at(-1).handle === "bob");
  await team.bus.restart();
  const own = (await team.messages()).filter(({ author }) => author === "ann");
  expect(own.slice(0, 2).map(({ content }) => content)).toEqual(["started", "@bob it is built"]);
  expect(own.filter(({ content }) => content === "started")).toHaveLength(1);
});

test("what a seat writes after its turn is posted before its next answer, but not after Stop", async () => {
  const team = await startTeam({ quietTimeout: 60 });
  const ann = await team.seat("ann", {
    afterwards: [{ wait: "go" }, { say: "late" }, { usage: { used: 1, size: 2 } }],
  });
  await team.say("one");
  await ann.release("go");
  await until(async () => (await ann.view()).usage);
  await team.post(script({ hang: true }));
  await until(() => ann.prompts().length === 2);
  await team.operator.post(`/api/seats/${ann.id}/cancel`);
  await team.settled();
  await team.say(script({ say: "last" }));
  const said = (await team.messages()).filter(({ author }) => author !== "operator").map(({ content }) => content);
  expect(said).toEqual(["Hello from ann", "late", "@ann was stopped.", "last"]);
});

test("a message that the model refused is not sent again", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann", { turns: [[{ stop: "refusal" }]] });
  expect(await team.say("forbidden")).toEqual(["system: @ann ended early: its model refused to go on."]);
  expect(await team.say("harmless")).toEqual(["ann: Hello from ann"]);
  expect(ann.prompts()[1]).not.toContain("forbidden");
});

test("the noise of a program that fails its handshake is counted", async () => {
  const team = await startTeam();
  await team.seat("ann", { before: { initialize: [{ stdout: "Usage: ann\n", times: 2 }, { crash: 2 }] } });
  await team.say("hi");
  expect(await team.turns()).toMatchObject([{ error_kind: "cannot_launch", ignored_lines: 2 }]);
});

test("an adapter's values reach no client, whatever their names, but paths and words stay", async () => {
  const team = await startTeam();
  const events = await team.operator.events();
  const env = { DATABASE: "postgres://u:hunter2@db/x", LOGIN: "pw81h2k9", MODE: "production", DATA: team.workspace };
  const all = Object.values(env).join(" ");
  await team.adapter("ann", { steps: [{ ask: { command: `use ${all}` }, allowed: [{ say: all }] }] }, { env });
  await team.post("@ann go");
  const decision = await team.decision();
  expect(decision.detail.command).toBe(`use •••• •••• production ${team.workspace}`);
  await team.decide(decision, "yes");
  const { id } = await events.first("turn.ended");
  expect((await team.messages())[1].content).toBe(`•••• •••• production ${team.workspace}`);
  const transcript = await team.operator.get(`/api/turns/${id}/transcript`);
  expect(transcript).toContain("use •••• •••• production");
  expect(JSON.stringify([events.seen, transcript])).not.toMatch(/hunter2|pw81h2k9/);
});
