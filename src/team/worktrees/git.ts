import { devNull } from "node:os";
import { delimiter, isAbsolute } from "node:path";
import { ParleyError } from "../../errors.ts";
import type { Env } from "../../home.ts";

export interface RunOptions {
  env?: Env;
  input?: string;
  /** Git is stopped once it has written this many bytes. */
  limit?: number;
}

export interface Outcome {
  code: number;
  out: string;
  error: string;
  /** The output reached the limit. */
  cut: boolean;
}

export type Git = Awaited<ReturnType<typeof openGit>>;
type Setting = [key: string, value: string];

const OUTPUT_BYTES = 32 * 1024 * 1024;
const TIMEOUT_MS = 10 * 60_000;
/** Other `GIT_` variables would point git at another repository, or name a program to run. */
const KEPT_VARIABLES = /^(?!GIT_)|^GIT_(AUTHOR_|COMMITTER_|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$|EXEC_PATH$)/;
/** Filters that read no program or script from the files that they are run on. */
const KNOWN_FILTER =
  /^"?(\/usr\/(local\/)?bin\/|\/opt\/homebrew\/bin\/)?git-(lfs|crypt)"?( (clean|smudge|filter-process|--skip|--|%f))+$/;

const ALWAYS: Setting[] = [
  ["core.hooksPath", devNull],
  ["core.fsmonitor", "false"],
  ["core.splitIndex", "false"],
  ["core.safecrlf", "false"],
  ["diff.autoRefreshIndex", "true"],
  ["diff.ignoreSubmodules", "dirty"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
  ["merge.verifySignatures", "false"],
  ["merge.autoStash", "false"],
  ["commit.gpgSign", "false"],
  ["rerere.enabled", "false"],
  ["safe.bareRepository", "explicit"],
  ["submodule.recurse", "false"],
];

export const fields = (out: string): string[] => out.split("\0").slice(0, -1);

async function spawn(
  command: string[],
  cwd: string,
  { env, input, limit = OUTPUT_BYTES }: RunOptions,
): Promise<Outcome> {
  const stdin = input === undefined ? "ignore" : Buffer.from(input);
  // In the bus's process group, a Ctrl-C would end git halfway through writing the operator's files.
  const detached = process.platform !== "win32";
  const child = Bun.spawn(command, { cwd, env, stdin, detached, stdout: "pipe", stderr: "pipe", timeout: TIMEOUT_MS });
  const error = new Response(child.stderr).text();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of child.stdout) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  const cut = size > limit;
  if (cut) child.kill();
  const out = Buffer.concat(chunks, Math.min(size, limit)).toString();
  return { code: await child.exited, out, error: (await error).trim().slice(-2000), cut };
}

export function gitFailed(what: string, { error, cut }: Outcome): ParleyError {
  return new ParleyError("UPSTREAM_FAILED", `git ${what} failed: ${cut ? "it listed too many files" : error}`);
}

/**
 * A repository's configuration can name programs inside its files, or include one of them, and an agent may edit
 * those files. These settings turn off each such program. `scoped` alternates a scope and a `key\nvalue`.
 */
function disarm(scoped: string[]): { settings: Setting[]; filters: Set<string> } {
  const entries = scoped.flatMap((entry, at) => {
    const [key = "", ...lines] = entry.split("\n");
    return at % 2 ? [{ scope: scoped[at - 1], key, value: lines.join("\n") }] : [];
  });
  const includes = entries.some(
    ({ scope, key }) => /^include(if)?\./.test(key) && scope !== "global" && scope !== "system",
  );
  const settings: Setting[] = [];
  const filters = new Set<string>();
  for (const { key, value } of entries) {
    const [, filter] = key.match(/^filter\.(.*)\.(clean|smudge|process)$/) ?? [];
    if (filter !== undefined && (includes || !KNOWN_FILTER.test(value))) filters.add(filter);
    if (/^merge\..*\.driver$/.test(key)) settings.push([key, "git merge-file --marker-size=%L %A %O %B"]);
    if (/^hook\..*\.command$/.test(key)) settings.push([key.replace(/command$/, "enabled"), "false"]);
    if (/^branch\..*\.mergeoptions$/.test(key)) settings.push([key, ""]);
  }
  for (const name of filters) {
    for (const step of ["clean", "smudge", "process", "required"]) settings.push([`filter.${name}.${step}`, ""]);
  }
  const identity: Setting[] = [
    ["user.name", "Parley"],
    ["user.email", "parley@localhost"],
  ];
  settings.push(...identity.filter(([name]) => !entries.some(({ key, value }) => key === name && value)));
  return { settings, filters };
}

const asVariables = (settings: Setting[]): Env =>
  Object.fromEntries([
    ["GIT_CONFIG_COUNT", String(settings.length)],
    ...settings.flatMap(([key, value], at) => [
      [`GIT_CONFIG_KEY_${at}`, key],
      [`GIT_CONFIG_VALUE_${at}`, value],
    ]),
  ]);

/** Git for the checkout whose top is `folder`. It runs no hook, and no program that the checkout could hold. */
export async function openGit(folder: string, userEnv: Env) {
  // Package runners put a project's own programs on the PATH.
  const isTrusted = (entry: string): boolean => isAbsolute(entry) && !entry.includes("node_modules");
  const PATH = (userEnv.PATH ?? "").split(delimiter).filter(isTrusted).join(delimiter);
  const program = Bun.which("git", { PATH });
  if (!program) throw new ParleyError("UNAVAILABLE", "Worktrees need git, which is not on the bus's PATH. Install it.");
  const env: Env = {
    ...Object.fromEntries(Object.entries(userEnv).filter(([name]) => KEPT_VARIABLES.test(name))),
    ...asVariables(ALWAYS),
    PATH,
    LC_ALL: "C",
    GIT_ALLOW_PROTOCOL: "none",
    GIT_LITERAL_PATHSPECS: "1",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_TERMINAL_PROMPT: "0",
  };

  const attempt = (args: string[], options: RunOptions = {}): Promise<Outcome> =>
    spawn([program, ...args], folder, { ...options, env: { ...env, ...options.env } });

  async function run(args: string[], options?: RunOptions): Promise<string> {
    const outcome = await attempt(args, options);
    if (outcome.code !== 0 || outcome.cut) throw gitFailed(args[0] as string, outcome);
    return outcome.out.replace(/\n$/, "");
  }

  /** For questions that git answers with its exit code. */
  async function ask(args: string[]): Promise<string | undefined> {
    const outcome = await attempt(args);
    if (outcome.code > 1) throw gitFailed(args[0] as string, outcome);
    return outcome.code === 0 ? outcome.out.replace(/\n$/, "") : undefined;
  }

  const { settings, filters } = disarm(fields(await run(["config", "--list", "--show-scope", "-z"])));
  Object.assign(env, asVariables([...ALWAYS, ...settings]));

  return {
    folder,
    attempt,
    run,
    ask,
    /** The names of the filters that are turned off. */
    filters,
    commitOf: (name: string): Promise<string | undefined> =>
      ask(["rev-parse", "--quiet", "--verify", "--end-of-options", `${name}^{commit}`]),
    contains: async (commit: string, ancestor: string): Promise<boolean> =>
      (await ask(["merge-base", "--is-ancestor", ancestor, commit])) !== undefined,
    branch: async (): Promise<string | null> =>
      (await ask(["symbolic-ref", "--quiet", "HEAD"]))?.replace(/^refs\/heads\//, "") ?? null,
  };
}
