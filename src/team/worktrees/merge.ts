import { ParleyError } from "../../errors.ts";
import { fields, type Git, gitFailed } from "./git.ts";
import { commitAll, commitTree } from "./snapshot.ts";

/** Where work is merged to. */
export interface Target {
  /** Null for a detached HEAD. */
  branch: string | null;
  commit: string;
  /** The checkout that has it, if one does. */
  checkout: string | undefined;
}

const NAMED_FILES = 200;

export function listed(files: string[]): string {
  return `${files.slice(0, 10).join(", ")}${files.length > 10 ? ` and ${files.length - 10} more` : ""}`;
}

/** The branch `base`, or what the repository has checked out if there is no such branch any more. */
export async function findTarget(repository: Git, base: string | null): Promise<Target> {
  const commit = base === null ? undefined : await repository.commitOf(`refs/heads/${base}`);
  if (commit) {
    const path = await repository.run(["for-each-ref", "--count=1", "--format=%(worktreepath)", `refs/heads/${base}`]);
    return { branch: base, commit, checkout: path || undefined };
  }
  const head = await repository.commitOf("HEAD");
  if (head) return { branch: await repository.branch(), commit: head, checkout: repository.folder };
  throw new ParleyError("CONFLICT", `${repository.folder} has no commit yet. Make one: a worktree starts from it.`);
}

/** Of the files that were in conflict, those that still hold conflict markers. */
export async function unresolved(git: Git, conflicts: string[]): Promise<string[]> {
  const unmerged = fields(await git.run(["ls-files", "--unmerged", "-z"])).map((line) => line.replace(/^.*?\t/, ""));
  const files = [...new Set([...conflicts, ...unmerged])].slice(0, 5 * NAMED_FILES);
  if (!files.length) return [];
  const markers = ["--all-match", "-E", "-e", "^<{7,} ", "-e", "^>{7,} "];
  return fields((await git.ask(["grep", "--no-color", "--untracked", "-lz", ...markers, "--", ...files])) ?? "");
}

/** Of the files that were in conflict, those in which git marks nothing: binary ones, and those that one side deleted. */
export async function unmarked(git: Git, conflicts: string[]): Promise<string[]> {
  const stages = fields(await git.run(["ls-files", "--unmerged", "--eol", "-z"]));
  return conflicts.filter((path) => {
    const sides = stages.filter((line) => line.endsWith(`\t${path}`) && / [23]\t/.test(line));
    return sides.length === 1 || sides.some((line) => line.includes(" w/-text"));
  });
}

/** The commit that joins `work` to the target, made without touching a branch or a file. */
export async function combine(
  git: Git,
  { commit: base }: Target,
  work: string,
  message: string,
): Promise<{ commit: string } | { conflicts: string[] }> {
  if (await git.contains(base, work)) return { commit: base };
  if (await git.contains(work, base)) return { commit: work };
  const outcome = await git.attempt(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", base, work]);
  if (outcome.code === 129) throw new ParleyError("UNAVAILABLE", "Merging needs git 2.38 or newer. Update git.");
  const [tree, ...conflicts] = fields(outcome.out);
  if (!tree) throw gitFailed("merge-tree", outcome);
  if (outcome.code !== 0) return { conflicts: conflicts.slice(0, NAMED_FILES) };
  return { commit: await commitTree(git, tree, [base, work], message) };
}

/** Of a repository that was made in the checkout, the base would get only a pointer that leads nowhere. */
export async function refuseEmbedded(git: Git, from: string, to: string): Promise<void> {
  const added = fields(await git.run(["diff-tree", "-r", "--diff-filter=AT", "-z", from, to]));
  const pointers = added.filter((_, at) => at % 2 === 1 && added[at - 1]?.split(" ")[1] === "160000");
  if (!pointers.length) return;
  const registered = await git.attempt(["config", "-z", "--blob", `${to}:.gitmodules`, "--get-regexp", "\\.path$"]);
  const files = pointers.filter((path) => !registered.out.includes(`\n${path}\0`));
  if (!files.length) return;
  throw new ParleyError(
    "CONFLICT",
    `Nothing was merged: ${listed(files)} in ${git.folder} is a repository of its own. Add it as a submodule, or delete its .git and unstage it with git rm --cached.`,
    { files: files.slice(0, NAMED_FILES) },
  );
}

const changedBetween = async (git: Git, from: string, to: string): Promise<string[]> =>
  fields(await git.run(["diff-tree", "-r", "--name-only", "-z", from, to]));

/** Without its filter a file would be stored in the wrong form, such as a secret in the clear. */
export async function refuseFiltered(git: Git, from: string, to: string): Promise<void> {
  if (!git.filters.size) return;
  const input = (await changedBetween(git, from, to)).join("\0");
  const triples = fields(await git.run(["check-attr", "--stdin", "-z", "filter"], { input }));
  const files = triples.filter((_, at) => at % 3 === 0 && git.filters.has(triples[at + 2] as string));
  if (!files.length) return;
  throw new ParleyError(
    "CONFLICT",
    `${listed(files)} must pass through a git filter that Parley does not run. Commit in ${git.folder} and merge with git.`,
    { files: files.slice(0, NAMED_FILES) },
  );
}

/** Moves the target forward to `commit`, or changes nothing. `git` is in the target's checkout, if it has one. */
export async function advance(git: Git, target: Target, commit: string): Promise<void> {
  const now = await findTarget(git, target.branch);
  if (!Bun.deepEquals(now, target)) throw new ParleyError("CONFLICT", "The base moved meanwhile. Merge again.");
  if (!target.checkout) {
    // Unlike update-ref, this refuses a branch that is being rebased.
    await git.run(["branch", "--force", "--no-track", "--", target.branch as string, commit]);
    return;
  }
  const status = await git.run(["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=dirty"]);
  const dirty = new Set(fields(status).map((line) => line.slice(3)));
  const files = (await changedBetween(git, target.commit, commit)).filter((path) => dirty.has(path));
  if (files.length) {
    throw new ParleyError(
      "CONFLICT",
      `Nothing was merged: ${git.folder} has uncommitted changes in ${listed(files)}. Commit or stash them, then merge again.`,
      { files: files.slice(0, NAMED_FILES) },
    );
  }
  const { code, error } = await git.attempt(["merge", "--quiet", "--ff-only", "--no-overwrite-ignore", commit]);
  if (code !== 0) throw new ParleyError("CONFLICT", `Nothing was merged into ${git.folder}. Git says: ${error}`);
}

/** Starts merging the target into the checkout, so that editing files is all it takes to resolve the conflicts. */
export async function bringIn(git: Git, target: Target, message: string): Promise<string[]> {
  await commitAll(git, message);
  const outcome = await git.attempt(["merge", "--no-commit", "--no-ff", "--strategy=ort", target.commit]);
  const conflicts = fields(await git.run(["diff-files", "--name-only", "--diff-filter=U", "-z"]));
  if (outcome.code !== 0 && !conflicts.length) throw gitFailed("merge", outcome);
  return [...new Set(conflicts)].slice(0, NAMED_FILES);
}
