import { expect, test } from "bun:test";
import { connectMcp, contents } from "../support/mcp.ts";
import { until } from "../support/rest.ts";
import { script } from "../support/scripted-agent.ts";
import { startTeam } from "../support/team.ts";

const says = (...texts: string[]) => ({ turns: texts.map((say) => [{ say }]) });

test("a mention wakes a seat, whose answer is posted with its turn", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann");
  expect(await ann.view()).toMatchObject({ handle: "ann", status: "asleep", is_lead: true, workspace: team.workspace });
  expect(await team.say(`@ANN ${script({ think: "hm" }, { tool: { command: "ls" } }, { say: "done" })}`)).toEqual([
    "ann: done",
  ]);
  const [turn] = await team.turns();
  expect(turn).toMatchObject({ seat_id: ann.id, status: "completed", error: null, tool_calls: 1, message_seq: 2 });
  expect((await team.messages())[1]).toMatchObject({ turn_id: turn.id, author_kind: "seat", author_id: ann.id });
  const { card } = await team.operator.get(`/api/turns/${turn.id}`);
  expect(card.parts.map(({ type }) => type)).toEqual(["thought", "tool", "text"]);
  await until(async () => (await ann.view()).bus_tools === "connected");
  expect(await ann.view()).toMatchObject({ status: "idle", totals: { turns: 1 } });
  expect(ann.starts()[0]!.cwd).toBe(team.workspace);
});

test("the operator's message goes to the lead unless it addresses someone", async () => {
  const team = await startTeam();
  await team.seat("ann");
  const bob = await team.seat("bob");
  const ide = await (await connectMcp(team.bus.url)).join({ thread_id: team.thread });
  expect(await team.say("hello, `@bob` and bob@bob.example and @bobby")).toEqual(["ann: Hello from ann"]);
  expect(await team.say("@bob hi")).toEqual(["bob: Hello from bob"]);
  expect(await team.say("and you?", { reply_to_msg_id: "4" })).toEqual(["bob: Hello from bob"]);
  expect(await team.say("yours", { metadata: { handoff_target: bob.id } })).toEqual(["bob: Hello from bob"]);
  expect(await team.say(`@${ide.handle} hi`)).toEqual([]);
  expect((await team.say("@all hi")).sort()).toEqual(["ann: Hello from ann", "bob: Hello from bob"]);
  await team.operator.patch(`/api/seats/${bob.id}`, { lead: true });
  expect(await team.say("who leads?")).toEqual(["bob: Hello from bob"]);
  await team.operator.delete(`/api/seats/${bob.id}`);
  expect(await team.say("and now?")).toEqual(["ann: Hello from ann"]);
});

test("in a crowded thread a seat is told of the other seats and the newest agents", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann");
  await team.seat("bob");
  const mcp = await connectMcp(team.bus.url);
  for (let at = 1; at <= 30; at++) await mcp.join({ thread_id: team.thread, ide: `ide${at}` });
  await team.say("hi");
  expect(ann.prompts()[0]).toMatch(/Also here: @bob, @ide30, .* @ide8\./);
});

test("an MCP agent wakes only whom it addresses, and gets the answer", async () => {
  const team = await startTeam();
  await team.seat("ann");
  await team.adapter("bob");
  const ide = await (await connectMcp(team.bus.url)).join({ thread_id: team.thread });
  await ide.say("thinking aloud, @bob");
  expect(await team.turns()).toEqual([]);
  expect(await team.operator.get(`${team.path}/seats`)).toHaveLength(1);
  await ide.say("@ann hello");
  expect(contents((await ide.wait()).messages)).toEqual(["Hello from ann"]);
});

test("an MCP agent's next message answers the seat that asked it, and no seat that only answered it", async () => {
  const team = await startTeam();
  const ide = await (await connectMcp(team.bus.url)).join({ thread_id: team.thread });
  await team.seat("ann", says(`@${ide.handle} please check it`, "checked, then", `@${ide.handle} you are welcome`));
  await team.say("go");
  for (const [content, turns] of [
    ["it is fine", 2],
    ["thinking aloud", 2],
    ["@ann thanks", 3],
    ["done", 3],
  ]) {
    await ide.wait({ timeout_ms: 1 });
    await ide.say(content);
    await team.settled();
    expect(await team.turns()).toHaveLength(turns);
  }
});

test("the operator seats an enabled adapter by mentioning it, and is told beforehand", async () => {
  const team = await startTeam();
  await team.adapter("ann");
  await team.adapter("bob");
  const preview = async (content: string) =>
    (await team.operator.post(`${team.path}/wakes`, { content })).map((each) => `${each.kind} ${each.handle}`);
  expect(await preview("@all hi")).toEqual([]);
  expect(await preview("@Ann and @custom:bob, not `@cat`")).toEqual(["new_seat ann", "new_seat bob"]);
  expect(await team.say("@ann hi")).toEqual(["ann: Hello from ann"]);
  expect(await team.say("@custom:bob hi")).toEqual(["bob: Hello from bob"]);
  expect(await preview("@custom:bob again")).toEqual(["seat bob"]);
  expect(await preview("anyone")).toEqual(["seat ann"]);
  expect(await team.say("@custom:bob again")).toEqual(["bob: Hello from bob"]);
  expect(await team.operator.get(`${team.path}/seats`)).toHaveLength(2);
});

test("an answer comes back along the chain that asked for it", async () => {
  const team = await startTeam();
  await team.seat("ann", says("@bob ask cat", "all done"));
  await team.seat("bob", says("@cat what is it?", "cat says 42"));
  await team.seat("cat", says("42"));
  expect(await team.say("@ann go")).toEqual([
    "ann: @bob ask cat",
    "bob: @cat what is it?",
    "cat: 42",
    "bob: cat says 42",
    "ann: all done",
  ]);
});

test("PASS posts nothing, and still brings the chain back", async () => {
  const team = await startTeam();
  await team.seat("ann", says("@bob ask cat", "nothing came of it", "@bob thanks", "PASS"));
  await team.seat("bob", says("@cat well?", "PASS\n"));
  await team.seat("cat", says("**PASS**"));
  expect(await team.say("@ann go")).toEqual(["ann: @bob ask cat", "bob: @cat well?", "ann: nothing came of it"]);
  expect(await team.say("@ann thank bob")).toEqual(["ann: @bob thanks"]);
  expect(await team.say("@ann PASS or FAIL?")).toEqual(["ann: PASS"]);
});

test("a failed turn counts as the owed answer", async () => {
  const team = await startTeam();
  await team.seat("ann", says("@bob go", "bob is down"));
  await team.seat("bob", { steps: [{ crash: 3 }] });
  expect(await team.say("@ann go")).toEqual([
    "ann: @bob go",
    expect.stringMatching(/^system: @bob failed: .*3/),
    "ann: bob is down",
  ]);
});

test("a reply to the notice of a failed turn wakes its seat", async () => {
  const team = await startTeam();
  await team.seat("ann");
  await team.seat("bob", { turns: [[{ crash: 3 }]] });
  await team.say("@bob go");
  expect(await team.say("once more", { reply_to_msg_id: "2" })).toEqual(["bob: Hello from bob"]);
});

test("messages that arrive during a turn go into one next turn, which is the one that owes their answer", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann", { turns: [[{ wait: "go" }, { say: "first" }], [{ say: "second" }]] });
  await team.seat("bob", says("@ann three", "got it"));
  await team.post("@ann one");
  await team.post("@ann two");
  await team.post("@bob ask her");
  await until(async () => contents(await team.messages()).includes("@ann three"));
  await ann.release("go");
  await team.settled();
  expect(contents(await team.messages()).slice(4)).toEqual(["first", "second", "got it"]);
  expect(ann.prompts()).toHaveLength(2);
  expect(ann.prompts()[1]).toMatch(/two[\s\S]*three/);
  expect(ann.prompts()[1]).not.toContain("@ann one");
});

test("after Stop a seat is quiet until the operator writes, and then reads what it missed", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann", { turns: [[{ say: "so far" }, { hang: true }]] });
  const ide = await (await connectMcp(team.bus.url)).join({ thread_id: team.thread });
  await ide.say("@ann work");
  await until(() => ann.prompts().length);
  await ide.say("@ann and more");
  await team.operator.post(`/api/seats/${ann.id}/cancel`);
  expect(contents((await ide.wait()).messages)).toEqual(["@ann was stopped."]);
  await ide.say("@ann wake up");
  expect(await team.turns()).toMatchObject([{ status: "cancelled" }]);
  expect((await ann.view()).status).toBe("stopped");
  expect(await team.say("go on")).toEqual(["ann: Hello from ann"]);
  expect(ann.prompts()[1]).toMatch(/and more[\s\S]*wake up/);
});

test("stopping one seat wakes the one that waits for it, and Stop all wakes nobody", async () => {
  const team = await startTeam();
  await team.seat("ann", says("@bob go", "noted", "@bob again"));
  const bob = await team.seat("bob", { steps: [{ hang: true }] });
  await team.post("@ann go");
  await until(() => bob.prompts().length === 1);
  await team.operator.post(`/api/seats/${bob.id}/cancel`);
  await team.settled();
  await team.post("@ann go");
  await until(() => bob.prompts().length === 2);
  await team.operator.post(`${team.path}/stop`);
  await team.settled();
  expect(contents(await team.messages()).slice(2)).toEqual([
    "@bob was stopped.",
    "noted",
    "@ann go",
    "@bob again",
    "@bob was stopped.",
  ]);
});

test("with no workspace, seating asks for a folder and holds the wake", async () => {
  const team = await startTeam({}, { workspace: undefined });
  const ann = await team.adapter("ann");
  await team.adapter("bob");
  expect(await team.say("@ann @bob hi")).toEqual([]);
  expect(await team.decisions()).toMatchObject([{ kind: "workspace", fields: [{ id: "workspace", type: "folder" }] }]);
  const decision = await team.decision();
  await expect(team.decide(decision, "use", { workspace: "/no/such/folder" })).rejects.toThrow("does not exist");
  await team.bus.restart();
  expect(ann.starts()).toEqual([]);
  await team.decide(decision, "use", { workspace: team.workspace });
  await team.settled();
  expect(await team.turns()).toMatchObject([{ status: "completed" }, { status: "completed" }]);
  expect(ann.starts()[0]!.cwd).toBe(team.workspace);
});

test("giving the thread a workspace answers the question for a folder", async () => {
  const team = await startTeam({}, { workspace: undefined });
  const ann = await team.seat("ann");
  expect((await ann.view()).status).toBe("blocked");
  await team.decide(await team.decision("workspace"), "cancel");
  await team.post("hi");
  await team.decision("workspace");
  await team.operator.patch(team.path, { workspace: team.workspace });
  await until(() => ann.prompts().length);
  expect(await team.decisions()).toEqual([]);
  await team.settled();
  await team.operator.patch(team.path, { workspace: null });
  expect((await ann.view()).status).toBe("idle");
});

test("seats, turns and budgets need the operator's token", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann");
  await team.say("hi");
  const [turn] = await team.turns();
  const lines = [
    "GET /api/seats",
    ...["GET seats", "POST seats", "GET turns", "POST stop", "POST wakes", "PUT budget"].map((each) =>
      each.replace(" ", ` ${team.path}/`),
    ),
    `PATCH /api/seats/${ann.id}`,
    `POST /api/seats/${ann.id}/cancel`,
    `GET /api/turns/${turn.id}`,
    `GET /api/turns/${turn.id}/transcript`,
  ];
  for (const [method, path] of lines.map((line) => line.split(" ")))
    expect([path, (await team.bus.guest.send(method!, path!)).status]).toEqual([path, 401]);
});
