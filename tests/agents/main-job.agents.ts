import { expect } from "bun:test";
import { runMainJob } from "../acp/main-job.ts";
import { useBrowser } from "../support/browser.ts";
import { startExecutable } from "../support/executable.ts";
import { useRealAgents } from "./agents.ts";

const setUp = useRealAgents();
const { test, open } = useBrowser();

test("a person, MCP agents, Claude and Copilot share a thread across a restart of the executable", async () => {
  const { model, env, workspace, processes } = await setUp();
  const bus = await startExecutable([], env);
  const toSay = (say: string, shell?: string) => model.task(...(shell ? [{ shell }] : []), { say });
  await runMainJob({ bus, open, workspace, teammates: ["claude", "copilot"].map((id) => ({ id, toSay })) });
  await bus.stop();
  expect(processes()).toEqual([]);
});
