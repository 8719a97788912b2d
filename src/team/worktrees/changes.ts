import { ParleyError } from "../../errors.ts";
import { fields, type Git, gitFailed, type RunOptions } from "./git.ts";
import { leftOut } from "./left-out.ts";
import { headsOf, withSpareIndex } from "./snapshot.ts";
import type { ChangedFile, Changes } from "./views.ts";

const LISTED_FILES = 1000;
const PATCH_BYTES = 1024 * 1024;
const STATUS: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };
/** Git takes a file over this threshold for binary, and so spends no time on it. */
const DIFF = ["-c", "core.bigFileThreshold=8m", "diff", "--no-ext-diff", "--no-textconv", "--no-color", "-M"];

/** Reads `--raw --numstat -z`: a status and names for each file, then its line counts in the same order. */
function parseFiles(out: string): ChangedFile[] {
  const parts = fields(out);
  const files: ChangedFile[] = [];
  let at = 0;
  const next = (): string => parts[at++] as string;
  while (parts[at]?.startsWith(":")) {
    const status = STATUS[next().split(" ")[4]?.[0] ?? ""] ?? "modified";
    const old_path = status === "renamed" ? next() : null;
    files.push({
      path: next(),
      old_path,
      status,
      binary: false,
      additions: 0,
      deletions: 0,
      patch: null,
      truncated: false,
    });
  }
  for (const file of files) {
    const [added, deleted] = next().split("\t");
    if (file.old_path !== null) at += 2;
    Object.assign(file, { binary: added === "-", additions: Number(added) || 0, deletions: Number(deleted) || 0 });
  }
  return files;
}

/** The hunks of each file. A file that became a link, or the reverse, has two sections under one heading. */
function splitPatch(patch: string): string[] {
  const hunks: string[] = [];
  let previous: string | undefined;
  // Not `^` with the m flag, which would also match after a carriage return inside a line.
  for (const section of patch ? patch.split(/(?<=\n)(?=diff --git )/) : []) {
    const heading = section.slice(0, section.indexOf("\n"));
    const start = section.indexOf("\n@@ ");
    const body = start < 0 ? "" : section.slice(start + 1);
    hunks.push(heading === previous ? hunks.pop() + body : body);
    previous = heading;
  }
  return hunks;
}

/** The names that make up one file's change: a renamed file has two. */
async function namesOf(git: Git, spare: RunOptions, fork: string, path: string): Promise<string[]> {
  const renames = fields(await git.run([...DIFF, "--name-status", "--diff-filter=R", "-z", fork, "--"], spare));
  const at = renames.findIndex((name, place) => place % 3 === 2 && name === path);
  return at < 0 ? [path] : renames.slice(at - 1, at + 1);
}

/** What the checkout holds that `base` does not. With `only`, that one file. */
export async function readChanges(git: Git, base: string, only?: string): Promise<Changes> {
  const fork = (await git.ask(["merge-base", base, ...(await headsOf(git))])) ?? base;
  return withSpareIndex(git, async (spare) => {
    // This makes untracked files show, without storing them in the repository.
    const add = ["add", "--all", "--sparse", "--intent-to-add", "--"];
    // It fails for a file that is gone, which shows without it.
    await (only ? git.attempt([...add, only], spare) : git.run(add, spare));
    const range = [fork, "--", ...(only ? await namesOf(git, spare, fork, only) : [])];
    const all = parseFiles(await git.run([...DIFF, "--raw", "--numstat", "-z", ...range], spare));
    if (only && !all.length) throw new ParleyError("NOT_FOUND", `${only} has no changes.`);
    const patch = await git.attempt([...DIFF, "--submodule=short", ...range], { ...spare, limit: PATCH_BYTES });
    if (patch.code !== 0 && !patch.cut) throw gitFailed("diff", patch);
    const hunks = splitPatch(patch.out);
    const files = all
      .slice(0, LISTED_FILES)
      .map((file, at) => ({ ...file, patch: hunks[at] ?? null, truncated: patch.cut && at === hunks.length - 1 }));
    const sum = (count: "additions" | "deletions"): number => all.reduce((total, file) => total + file[count], 0);
    const left_out = only ? [] : (await leftOut(git, spare)).slice(0, LISTED_FILES);
    return { files, total_files: all.length, additions: sum("additions"), deletions: sum("deletions"), left_out };
  });
}
