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
