import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Dialect, Launch } from "../../src/adapters/launch.ts";
import { scratch } from "./bus.ts";
import type { Behaviour } from "./scripted-agent/main.ts";
import type { Step } from "./scripted-agent/steps.ts";

export type { Behaviour, Step };

/**
 * Text that steers the scripted agent when it is anywhere in a prompt; the last one in the prompt wins. It is
 * encoded, so that a mention inside a step wakes nobody until the agent says it.
 */
export function script(...steps: Step[]): string {
  return `script:${Buffer.from(JSON.stringify(steps)).toString("hex")}`;
}

/** The same, for only the agent with this `name`. It comes before a script for any agent. */
export function scriptFor(name: string, ...steps: Step[]): string {
  return script(...steps).replace("script:", `script-${name}:`);
}

/** An ACP agent that runs as a real subprocess. With no script it answers "Hello from <name>". */
export function scriptedAgent(behaviour: Behaviour = {}) {
  const folder = scratch();
  const name = behaviour.name ?? "scripted";
  const args = [join(import.meta.dir, "scripted-agent/main.ts"), folder, JSON.stringify({ ...behaviour, name })];
  const distribution = { command: { cmd: process.execPath, args } };

  function log(): any[] {
    const file = join(folder, "log.jsonl");
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  }
  /** The params of each request or notification with this method that it was sent, over all its runs. */
  const received = (method: string) => log().flatMap((line) => (line.method === method ? [line.params] : []));

  return {
    /** Holds its log, and its sessions under `sessions/`. */
    folder,
    distribution,
    /** The body for `POST /api/adapters`. */
    adapter: { id: name, name, distribution },
    launch: (dialect: Dialect = {}, more: Partial<Launch> = {}): Launch => ({
      adapterId: name,
      command: [process.execPath, ...args],
      env: { PATH: "/usr/bin:/bin", HOME: folder },
      secrets: [],
      dialect,
      mcpServers: [],
      ...more,
    }),
    received,
    methods: (): string[] => log().flatMap((line) => line.method ?? []),
    /** The text of each prompt. */
    prompts: (): string[] =>
      received("session/prompt").map(({ prompt }) =>
        typeof prompt === "string" ? prompt : prompt.flatMap((block: any) => block.text ?? []).join("\n"),
      ),
    /** Each of its runs. */
    starts: (): { pid: number; cwd: string; env: Record<string, string> }[] =>
      log().flatMap((line) => line.start ?? []),
    /** The process ids of its runs, and of what they spawned. */
    pids: (): number[] => log().flatMap((line) => line.start?.pid ?? line.spawned ?? []),
    /** Ends a `{ wait: gate }` step. */
    release: (gate: string) => Bun.write(join(folder, `gate-${gate}`), ""),
  };
}

export function isRunning(pid: number): boolean {
  const state = Bun.spawnSync(["ps", "-o", "stat=", "-p", String(pid)])
    .stdout.toString()
    .trim();
  return state !== "" && !state.startsWith("Z");
}
