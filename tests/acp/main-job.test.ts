import { expect } from "bun:test";
import { useBrowser } from "../support/browser.ts";
import { scratch } from "../support/bus.ts";
import { startExecutable } from "../support/executable.ts";
import { script, scriptedAgent } from "../support/scripted-agent.ts";
import { runMainJob } from "./main-job.ts";

const { test, open } = useBrowser();

test("a person, MCP agents and a launched agent share a thread across a restart of the executable", async () => {
  const bus = await startExecutable();
  const agent = scriptedAgent({ name: "ann" });
  await bus.operator.post("/api/adapters", agent.adapter);
  const toSay = (say: string, command?: string) =>
    script(...(command ? [{ ask: { command }, allowed: [{ run: command }] }] : []), { say });
  await runMainJob({ bus, open, workspace: scratch(), teammates: [{ id: "ann", toSay }] });
  expect(agent.methods().filter((method) => /new|load/.test(method))).toEqual(["session/new", "session/load"]);
}, 240_000);
