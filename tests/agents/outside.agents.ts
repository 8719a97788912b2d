import { expect, test } from "bun:test";
import { openSession } from "../../src/adapters/acp/session.ts";
import { startBus } from "../support/bus.ts";
import { cleanUp } from "../support/cleanup.ts";
import { runParley } from "../support/executable.ts";
import { until } from "../support/rest.ts";
import { inThread } from "../support/team.ts";
import { AGENTS, useRealAgents } from "./agents.ts";

const setUp = useRealAgents();

// Gemini has no session/list.
test.each(AGENTS.filter((id) => id !== "gemini"))(
  "a session that %s had outside Parley is imported and goes on",
  async (id) => {
    const { model, env, workspace, processes } = await setUp();
    const bus = await startBus({}, env);
    const launch = await bus.app.adapters.launch(id);
    const outside = await openSession({ launch, cwd: workspace, handlers: { permission: async () => null } });
    cleanUp(() => outside.stop());
    for (const [asked, say] of [
      ["Remember marmalade.", "Noted."],
      ["And toast.", "Noted too."],
    ] as const) {
      await outside.prompt([{ type: "text", text: `${asked} ${model.task({ say })}` }]).result;
    }
    await outside.stop();

    const args = ["import", "sessions", id, "--json"];
    const run = async () => JSON.parse((await runParley(args, { env: bus.env, cwd: workspace })).stdout);
    expect(await run()).toMatchObject({ threads: 1, turns: 2, problems: [] });
    expect(await run()).toMatchObject({ threads: 0, turns: 0, unchanged: 1 });
    expect(processes()).toEqual([]);
    const listed = await bus.operator.get("/api/threads");
    const thread = inThread(bus.operator, (listed.threads ?? listed)[0].id);
    expect((await thread.messages()).map(({ author, content }) => `${author}: ${content}`)).toEqual([
      expect.stringMatching(/^operator: Remember marmalade/),
      `${id}: Noted.`,
      expect.stringMatching(/^operator: And toast/),
      `${id}: Noted too.`,
    ]);

    const next = model.task({ say: "Going on." });
    expect(await thread.say(next)).toEqual([expect.stringContaining("Going on.")]);
    expect(model.saw(next)).toContain("marmalade");
    expect(model.saw(next)).not.toContain("This is a new session");
  },
);

test.each(["claude", "gemini", "qwen"])("%s with no key says how to log in", async (id) => {
  const { env, workspace } = await setUp();
  const bus = await startBus({}, Object.fromEntries(Object.entries(env).filter(([name]) => !name.endsWith("_KEY"))));
  const thread = inThread(bus.operator, await bus.thread({ workspace }));
  await thread.post(`@${id} Hello`);
  const turn = await until(async () => (await thread.turns()).find(({ ended_at }) => ended_at), 120_000);
  expect(turn).toMatchObject({
    error_kind: "login_needed",
    error: expect.stringContaining(`parley agents login ${id}`),
  });
});
