import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/bus.ts";
import { type Behaviour, script, scriptedAgent } from "../support/scripted-agent.ts";
import { startTeam } from "../support/team.ts";

/** A launcher, such as an installer leaves, that passes its arguments on. */
function launcherOf(agent: ReturnType<typeof scriptedAgent>) {
  const path = join(scratch(), "my agent");
  const words = agent.launch().command.map((word) => `'${word}'`);
  writeFileSync(path, `#!/bin/sh\necho "Starting with $*"\nexec ${words.join(" ")}\n`, { mode: 0o755 });
  return path;
}

test("Cursor, at a configured command, logs in, asks its own question and resumes after a restart", async () => {
  const agent = scriptedAgent({
    name: "cursor",
    login: "cursor_login",
    load: false,
    resume: "unadvertised",
    idField: "chatId",
    stringPrompt: true,
  });
  const team = await startTeam({ cursorAgentCommand: launcherOf(agent) });
  const questions = [{ id: "q", prompt: "Which?", options: [{ id: "a", label: "A" }] }];
  await team.post(`@cursor ${script({ request: "cursor/ask_question", params: { questions } })}`);
  const decision = await team.decision("question");
  await team.decide(decision, decision.options[0].id, { q: "a" });
  await team.settled();
  expect((await team.messages()).at(-1).content).toContain('"selectedOptionIds":["a"]');
  expect(await team.turns()).toMatchObject([{ status: "completed", ignored_lines: 1 }]);

  await team.bus.restart();
  expect(await team.say("@cursor again")).toEqual(["cursor: Hello from cursor"]);
  const run = (opening: string) => [
    "initialize",
    "initialized",
    "authenticate",
    opening,
    "session/prompt",
    "session/prompt",
  ];
  expect(agent.methods()).toEqual([...run("session/new"), ...run("session/resume")]);
});

test.each<[string, Behaviour, object]>([
  ["cannot_launch", { before: { initialize: [{ stderr: "No such flag" }, { crash: 2 }] } }, {}],
  ["handshake_timeout", { before: { initialize: [{ hang: true }] } }, { handshakeTimeout: 1 }],
  ["no_session_id", { results: { "session/new": {} } }, {}],
  ["login_needed", { login: "oauth" }, {}],
  ["no_output", { steps: [] }, {}],
  ["silent", { steps: [{ hang: true }] }, { silenceTimeout: 1 }],
])("the thread shows the failure %s", async (kind, behaviour, flags) => {
  const team = await startTeam(flags);
  await team.seat("ann", { mcp: "reject", ...behaviour });
  expect(await team.say("@ann hi")).toEqual([expect.stringMatching(/^system: @ann failed: .+\. (Check|Upgrade|Run) /)]);
  expect(await team.turns()).toMatchObject([{ status: "failed", error_kind: kind }]);
});

test("an agent that takes no HTTP server reaches the bus over stdio", async () => {
  const team = await startTeam();
  const ann = await team.seat("ann", { http: false });
  expect(await team.say(`@ann marmalade ${script({ mcp: "msg_list" })}`)).toEqual([
    expect.stringContaining("marmalade"),
  ]);
  expect((await ann.view()).bus_tools).toBe("connected");
});
