import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf, ParleyError } from "../../errors.ts";
import { newId } from "../../ids.ts";
import type { Services } from "../../services.ts";
import { type Git, openGit } from "./git.ts";
import { findTarget } from "./merge.ts";
import type { Worktree } from "./records.ts";

const DOOMED = ".deleting-";

/** Looks for `.git` itself, since git would also take files that an agent wrote for a bare repository. */
export function topOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : topOf(dirname(folder));
}

/** Making and removing a worktree's folder and branch. */
export function createFolders(
  { env, home, log }: Pick<Services, "env" | "home" | "log">,
  pathOf: (row: Worktree) => string,
) {
  const exists = (row: Worktree): boolean => existsSync(join(pathOf(row), ".git"));

  function repositoryOf({ repository, branch }: Worktree): Promise<Git> {
    if (topOf(repository) === repository) return openGit(repository, env);
    throw new ParleyError("CONFLICT", `The repository of ${branch} is no longer at ${repository}. Put it back there.`);
  }

  /** Also finishes what a crash or a protected file has left. */
  async function sweep(): Promise<void> {
    for (const name of (await readdir(home.worktrees)).filter((each) => each.startsWith(DOOMED))) {
      await rm(join(home.worktrees, name), { recursive: true, force: true, maxRetries: 3 }).catch((error) =>
        log.warn("The folder of a closed worktree could not be deleted", messageOf(error)),
      );
    }
  }

  return {
    exists,
    repositoryOf,

    /** A branch that is still there keeps its commits, as when someone has deleted only the folder. */
    async make(row: Worktree): Promise<void> {
      const repository = await repositoryOf(row);
      const path = pathOf(row);
      const start = (await repository.commitOf(`refs/heads/${row.branch}`))
        ? [path, row.branch]
        : ["-b", row.branch, path, (await findTarget(repository, row.base)).commit];
      await repository.run(["worktree", "add", "--quiet", "--force", ...start]);
      await mkdir(join(path, row.subfolder), { recursive: true });
    },

    async remove(row: Worktree): Promise<void> {
      if (existsSync(pathOf(row))) {
        // Half deleted in its place, it would pass for work that deletes those files.
        await rename(pathOf(row), join(home.worktrees, DOOMED + newId()));
        await sweep();
      }
      if (topOf(row.repository) !== row.repository) return;
      const repository = await repositoryOf(row);
      // Either may be gone already, and git keeps a branch that the operator has checked out.
      await repository.attempt(["worktree", "remove", "--force", "--force", pathOf(row)]);
      await repository.attempt(["branch", "--delete", "--force", row.branch]);
    },
  };
}
