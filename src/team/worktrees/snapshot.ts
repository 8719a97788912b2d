import { cp, rm } from "node:fs/promises";
import { resolve } from "node:path";
import { newId } from "../../ids.ts";
import type { Git, RunOptions } from "./git.ts";

/** Runs `work` on a copy of the index, so that what the agent has staged stays as it is. */
export async function withSpareIndex<Result>(git: Git, work: (spare: RunOptions) => Promise<Result>): Promise<Result> {
  const index = resolve(git.folder, await git.run(["rev-parse", "--git-path", "index"]));
  const copy = `${index}.${newId()}`;
  // By the index's own date git knows which files may have changed within the same instant.
  await cp(index, copy, { preserveTimestamps: true });
  try {
    const spare = { env: { GIT_INDEX_FILE: copy } };
    // Git would otherwise overlook an edit to a file that is marked "assume unchanged".
    await git.attempt(["update-index", "-q", "--unmerged", "--ignore-submodules", "--really-refresh"], spare);
    return await work(spare);
  } finally {
    await rm(copy, { force: true });
  }
}

/** The commits that the files build on: two while a merge is being resolved. */
export async function headsOf(git: Git): Promise<string[]> {
  const heads = await Promise.all(["HEAD", "MERGE_HEAD"].map(git.commitOf));
  return heads.filter((head) => head !== undefined);
}

export const commitTree = (git: Git, tree: string, parents: string[], message: string): Promise<string> =>
  git.run(["commit-tree", ...parents.flatMap((parent) => ["-p", parent]), tree], { input: `${message}\n` });

/** A commit that holds the checkout's files as they are. No branch, index or file changes. */
export async function snapshot(git: Git, message: string): Promise<string> {
  const heads = await headsOf(git);
  const tree = await withSpareIndex(git, async (spare) => {
    await git.run(["add", "--all", "--sparse"], spare);
    return git.run(["write-tree"], spare);
  });
  const unchanged = heads.length === 1 && tree === (await git.run(["rev-parse", "HEAD^{tree}"]));
  return unchanged ? (heads[0] as string) : commitTree(git, tree, heads, message);
}

/** Commits everything on the checkout's branch. */
export async function commitAll(git: Git, message: string): Promise<void> {
  await git.run(["reset", "--quiet", await snapshot(git, message), "--"]);
}
