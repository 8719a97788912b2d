import { expect, test } from "bun:test";
import { pathWith } from "../adapters/shelf.ts";
import { startExecutable } from "../support/executable.ts";
import { inThread } from "../support/team.ts";
import { useRealAgents } from "./agents.ts";
import { PINNED } from "./install.ts";
import { INSTALLED, INSTALLED_HOME } from "./installed-home.ts";

const setUp = useRealAgents();

test.each(Object.entries(INSTALLED))("%s, installed by the executable, answers with no Node", async (id, name) => {
  const { model, env, workspace } = await setUp();
  const bus = await startExecutable([], { ...env, PARLEY_HOME: INSTALLED_HOME, PATH: pathWith() });
  const { ok, checks, adapter } = await bus.operator.post(`/api/adapters/${id}/check`);
  expect(checks[1].detail).toContain("there is no Node on PATH");
  expect({ ok, checks, adapter }).toMatchObject({ ok: true, adapter: { installed_version: PINNED[name] } });
  const thread = inThread(bus.operator, await bus.thread({ workspace }));
  await thread.post(`@${id} ${model.task({ say: "Running without Node." })}`);
  await thread.settled();
  expect((await thread.messages()).at(-1)).toMatchObject({
    author: id,
    content: expect.stringContaining("Running without Node."),
  });
});
