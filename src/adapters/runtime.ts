import { mkdirSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { writeAtomic } from "../home.ts";
import type { Context } from "./context.ts";
import { type Located, which } from "./locate.ts";
import { run } from "./run.ts";
import type { Variables } from "./variables.ts";

export type Runtime = ReturnType<typeof createRuntime>;

/** Older ones are past their end of life, and some agents crash on them without declaring so. */
const OLDEST_NODE = ">=22";

/**
 * Runs before an agent's own code. Its children must not inherit BUN_BE_BUN, which turns `parley stdio` and every other
 * program built with Bun into Bun. An agent that starts `process.execPath` again goes through the wrapper instead.
 */
const PRELOAD = `delete process.env.BUN_BE_BUN;
process.execPath = process.argv[0] = require("node:path").join(__dirname, "bin", "node");
process.execArgv = process.execArgv.filter((flag) => !/^--no-(env-file|install)$/.test(flag) && !flag.includes(__dirname));
`;

const quote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** What runs JavaScript agents: the machine's Node where it will do, else the runtime inside Parley's executable. */
export function createRuntime({ home, closing }: Context) {
  const folder = join(home.adapters, ".runtime");
  const bin = join(folder, "bin");
  const nodeVersions = new Map<string, string>();
  let written = false;

  async function findNode(env: Variables): Promise<{ path: string; version: string } | undefined> {
    const path = which("node", env);
    if (!path) return undefined;
    const key = `${path} ${statSync(path).mtimeMs}`;
    const known = nodeVersions.get(key);
    if (known) return { path, version: known };
    const { stdout } = await run([path, "--version"], { env, cwd: home.root, signal: closing, timeoutMs: 10_000 });
    const version = stdout.match(/^v(\d+\.\d+\.\d+)/)?.[1];
    if (!version) return undefined;
    nodeVersions.set(key, version);
    return { path, version };
  }

  /** Left to itself, Bun would load the workspace's .env, and run what its bunfig.toml or tsconfig.json names. */
  function own(env: Variables): { command: string[]; env: Variables } {
    const config = join(folder, "bunfig.toml");
    const tsconfig = join(folder, "tsconfig.json");
    const preload = join(folder, "preload.cjs");
    const bun = [
      process.execPath,
      "--no-env-file",
      "--no-install",
      `--config=${config}`,
      `--tsconfig-override=${tsconfig}`,
    ];
    if (!written || !Bun.which(join(bin, "node"))) {
      mkdirSync(bin, { recursive: true });
      writeAtomic(config, "");
      writeAtomic(tsconfig, "{}");
      writeAtomic(preload, PRELOAD);
      const words = [...bun, `--preload=${preload}`].map(quote).join(" ");
      writeAtomic(join(bin, "node"), `#!/bin/sh\nBUN_BE_BUN=1 exec ${words} "$@"\n`, 0o700);
      written = true;
    }
    // Windows cannot start a script in place of a program, so there the variable stays.
    if (process.platform === "win32") return { command: bun, env: { ...env, BUN_BE_BUN: "1" } };
    // Last on PATH: it serves the package's own `#!/usr/bin/env node`, and hides no Node of the user's.
    return { command: [join(bin, "node")], env: { ...env, PATH: [env.PATH, bin].filter(Boolean).join(delimiter) } };
  }

  /** The runtime for a package that wants Node in `range`, and a sentence about it. */
  async function choose(range: string, env: Variables): Promise<{ command: string[]; env: Variables; about: string }> {
    const node = await findNode(env);
    const unmet = node && [OLDEST_NODE, range].find((each) => !Bun.semver.satisfies(node.version, each));
    if (node && !unmet) return { command: [node.path], env, about: `Node ${node.version} at ${node.path}.` };
    const why = node ? `Node ${node.version} is not ${unmet}` : "there is no Node on PATH";
    return { ...own(env), about: `Parley's own runtime (Bun ${Bun.version}), as ${why}.` };
  }

  return {
    choose,
    /** The command that starts a program, without its arguments. */
    async starter({ program, env, managed }: Located): Promise<{ command: string[]; env: Variables }> {
      if (managed?.nodeRange === undefined) return { command: [program], env };
      const runtime = await choose(managed.nodeRange, env);
      return { command: [...runtime.command, program], env: runtime.env };
    },
  };
}
