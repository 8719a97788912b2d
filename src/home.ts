import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { newSecret } from "./ids.ts";

export type Env = Record<string, string | undefined>;
export type Home = ReturnType<typeof homeAt>;

export function userHome(env: Env): string {
  return env.HOME || env.USERPROFILE || homedir();
}

export function expandTilde(path: string, env: Env): string {
  return /^~([\\/]|$)/.test(path) ? join(userHome(env), path.slice(1)) : path;
}

/** Where everything that Parley stores lives. */
export function homeAt(folder: string) {
  const root = resolve(folder);
  return {
    root,
    database: join(root, "parley.db"),
    config: join(root, "config.jsonc"),
    token: join(root, "token"),
    lock: join(root, "bus.lock"),
    /** `{url, pid}` of the bus that runs on this home. */
    address: join(root, "bus.json"),
    transcripts: join(root, "acp-transcripts"),
    adapters: join(root, "adapters"),
    uploads: join(root, "uploads"),
    skills: join(root, "skills"),
    worktrees: join(root, "worktrees"),
    backups: join(root, "backups"),
  };
}

export function findHome(env: Env, flag?: string): Home {
  return homeAt(expandTilde(flag || env.PARLEY_HOME || "~/.parley", env));
}

export function createHome(home: Home): void {
  mkdirSync(home.root, { recursive: true, mode: 0o700 });
}

/** Reads a text file that a person may have saved, without its byte order mark. */
export function readText(path: string): string {
  return new TextDecoder().decode(readFileSync(path));
}

/** Replaces a file in one step, so that a crash leaves the old one or the new one. */
export function writeAtomic(path: string, data: string | Uint8Array, mode = 0o600): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, data, { mode, flush: true });
    renameSync(draft, path);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    throw error;
  }
}

export function readOperatorToken(home: Home): string | undefined {
  return (existsSync(home.token) && readText(home.token).trim()) || undefined;
}

export function ensureOperatorToken(home: Home): string {
  const existing = readOperatorToken(home);
  if (existing) {
    chmodSync(home.token, 0o600);
    return existing;
  }
  const token = newSecret();
  writeAtomic(home.token, `${token}\n`);
  return token;
}

/** Where a program on this machine reaches a bus that listens on `host`. */
export function localUrl(host: string, port: number | undefined): string {
  const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${port}`;
}
