import { expect, test } from "bun:test";
import { connectMcp, contents } from "../support/mcp.ts";
import { until } from "../support/rest.ts";
import { script } from "../support/scripted-agent.ts";
import { inThread, startTeam } from "../support/team.ts";

const DEFAULT_TOOLS = ["ask_user_question", "get_session_info"];
const OTHER_TOOLS = ["delegate_to_agent", "get_delegation_status", "cancel_delegation", "check_user_feedback"];
const questions = [
  { question: "Which database?", options: ["SQLite", { label: "Postgres", description: "Needs a server" }] },
  { question: "Which checks?", options: ["lint", "types"], multi_select: true },
  { question: "Anything else?" },
];
const values = { q1: "DuckDB", q2: ["lint", "types"], q3: "no" };

test("each companion tool is listed only while its setting is on, for seats too", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann");
  const clients = [
    await connectMcp(team.bus.url),
    await connectMcp(team.bus.url, { bearer: team.bus.app.bus.identity.bearerOf(ann.id) }),
  ];
  const listed = async ({ client }) =>
    (await client.listTools()).tools.filter(({ name }) => [...DEFAULT_TOOLS, ...OTHER_TOOLS].includes(name));
  const names = async (mcp) => (await listed(mcp)).map(({ name }) => name);
  for (const mcp of clients) {
    expect(await names(mcp)).toEqual(DEFAULT_TOOLS);
    expect(JSON.stringify(await listed(mcp)).length).toBeLessThan(1400);
    expect((await mcp.json("check_user_feedback")).error).toBe("FORBIDDEN");
  }
  await team.operator.put("/api/settings", { delegation: true, feedback: true, ask: false, lookup: false });
  for (const mcp of clients) expect(await names(mcp)).toEqual(OTHER_TOOLS);
});

test("a seat's questions are one decision, whose answers it gets in the same call", async () => {
  const team = await startTeam();
  await team.seat("ann");
  await team.post(script({ mcp: "ask_user_question", args: { questions } }));
  const decision = await team.decision("question");
  expect(decision.fields).toMatchObject([
    { type: "choice", other: true, options: [{ id: "SQLite" }, { id: "Postgres", description: "Needs a server" }] },
    { type: "choices" },
    { type: "text" },
  ]);
  await team.decide(decision, "answer", values);
  await team.settled();
  const [, answer, ...more] = contents(await team.messages());
  expect(JSON.parse(answer!).answers.map((each) => each.answer)).toEqual(Object.values(values));
  expect(more).toEqual([]);
});

test.each([
  ["POST", "/archive"],
  ["DELETE", ""],
])("an agent stops waiting for an answer when the thread ends by %s", async (method, route) => {
  const team = await startTeam();
  const mcp = await connectMcp(team.bus.url);
  const { reply_token } = await mcp.json("bus_connect", { thread_id: team.thread });
  const asked = mcp.json("ask_user_question", { reply_token, questions });
  await team.decision("question");
  await team.operator.send(method, team.path + route);
  expect((await asked).error).toBe("THREAD_CLOSED");
});

test("a question outlasts its call and a restart, and its answer then comes as a message", async () => {
  const team = await startTeam();
  const mcp = await connectMcp(team.bus.url, { kind: "2.x on 2026" });
  const ide = await mcp.join({ thread_id: team.thread });
  const ask = (args: object) => mcp.json("ask_user_question", { reply_token: ide.reply_token, ...args });
  for (const bad of [{}, { questions: [] }, { questions: [...questions, ...questions] }])
    expect((await ask(bad)).error).toBe("INVALID_ARGUMENT");
  const asking = ask({ questions });
  const decision = await team.decision();
  await team.bus.restart();
  expect(await asking).toMatchObject({ status: "pending", question_id: decision.id });
  await team.decide(decision, "answer", values);
  expect(contents(await team.messages())).toEqual([expect.stringContaining("Which checks?\n→ lint, types")]);
  expect((await ask({ question_id: decision.id })).answers).toHaveLength(3);
  const other = await mcp.join({ thread_id: team.thread });
  expect((await ask({ question_id: decision.id, reply_token: other.reply_token })).error).toBe("NOT_FOUND");
});

test("an answer that comes after the seat's turn wakes it, and Stop withdraws its questions", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann");
  const asking = script({ mcp: "ask_user_question", args: { questions } });
  await team.post(asking);
  await team.decision();
  await team.operator.post(`/api/seats/${ann.id}/cancel`);
  expect(await team.decisions()).toEqual([]);
  await team.post(asking);
  const decision = await team.decision();
  await team.bus.restart();
  await team.say(script({ say: "idle again" }));
  await team.decide(decision, "decline");
  await team.settled();
  expect(ann.prompts().at(-1)).toContain("The operator skipped");
});

test("feedback reaches a seat in the middle of its turn, once", async () => {
  const team = await startTeam({ feedback: true });
  const check = { mcp: "check_user_feedback" };
  const ann = await team.seat("ann", { turns: [[{ wait: "go" }, check, check]] });
  await team.post("work");
  await until(() => ann.prompts().length);
  await team.post("use tabs");
  await team.post("private", { metadata: { visibility: "human_only" } });
  await team.bus.guest.post(`${team.path}/messages`, { author: "operator", content: "from a guest" });
  await ann.release("go");
  await team.settled();
  expect((await team.messages()).at(-1).content).toBe('{"count":1}\n[2] operator\nuse tabs{"count":0}');
  await team.say("next");
  expect(ann.prompts()[1]).toContain("from a guest");
  expect(ann.prompts()[1]).not.toContain("use tabs");
});

test("an MCP agent's feedback is what the operator wrote since its reply token", async () => {
  const team = await startTeam({ feedback: true });
  await team.post("before");
  const mcp = await connectMcp(team.bus.url);
  const { reply_token } = await mcp.join({ thread_id: team.thread });
  await team.post("since");
  const { content } = await mcp.call("check_user_feedback", { reply_token });
  expect(content.map(({ text }) => text)).toEqual(['{"count":1}', "[2] operator\nsince"]);
});

test("the digest of a thread is bounded, and leaves out what is for the operator alone", async () => {
  const team = await startTeam();
  const other = inThread(team.operator, await team.bus.thread({ topic: "The Plan" }));
  for (let count = 1; count <= 12; count++) await other.post(`step ${count} ${"x".repeat(100_000)}`);
  await other.post("private", { metadata: { visibility: "human_only" } });
  const mcp = await connectMcp(team.bus.url);
  const digest = await mcp.json("get_session_info", { thread_id: "the plan", max_messages: 3 });
  expect(digest).toMatchObject({ thread_id: other.thread, topic: "The Plan" });
  expect(digest.messages.map(({ seq }) => seq)).toEqual([1, 10, 11, 12]);
  expect(JSON.stringify(digest).length).toBeLessThan(16_000);
  await team.operator.delete(other.path);
  expect((await mcp.json("get_session_info", { thread_id: other.thread })).error).toBe("THREAD_NOT_FOUND");
});
