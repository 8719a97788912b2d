import { existsSync } from "node:fs";
import { basename, join, sep } from "node:path";
import { eq, isNotNull, sql } from "drizzle-orm";
import { threads } from "../../store/schema/bus.ts";
import { worktrees } from "../../store/schema/sharing.ts";
import { seats as seatTable } from "../../store/schema/team.ts";
import { inBackground, type TeamOptions } from "../context.ts";
import type { Seats } from "../seats.ts";
import { openGit } from "./git.ts";

/**
 * Seats, tasks and worktrees of worktrees store their folders as absolute paths. In a home that was moved, or restored
 * elsewhere, those would still lead into the old one. Call this before any turn starts.
 */
export function followHome(options: TeamOptions, seats: Seats): void {
  const { store, bus, home, env } = options;
  const { db } = store;
  const { worktree } = seatTable;
  const strays = db
    .select({ worktree })
    .from(seatTable)
    .where(sql`${worktree} ->> 'path' != ${home.worktrees + sep} || (${worktree} ->> 'id')`)
    .all();
  if (!strays.length) return;
  const oldPaths = new Map(strays.flatMap(({ worktree }) => (worktree ? [[worktree.id, worktree.path]] : [])));

  /** By the worktree's id, since the old home may also have been spelled with its links resolved. */
  function moved(path: string): string {
    const names = path.split(sep);
    const at = names.findIndex((name, index) => oldPaths.has(name) && names[index - 1] === basename(home.worktrees));
    return at < 0 ? path : join(home.worktrees, ...names.slice(at));
  }

  function rewrite(): void {
    for (const { id, workspace, worktree } of db.select().from(seatTable).where(isNotNull(seatTable.workspace)).all()) {
      if (workspace && (worktree || moved(workspace) !== workspace))
        seats.update(id, {
          workspace: moved(workspace),
          worktree: worktree && { ...worktree, path: moved(worktree.path) },
        });
    }
    for (const thread of db.select().from(threads).where(isNotNull(threads.workspace)).all()) {
      const workspace = thread.workspace && moved(thread.workspace);
      if (workspace !== thread.workspace) bus.threads.update(thread, { workspace });
    }
    for (const { key, repository } of db.select().from(worktrees).all())
      db.update(worktrees)
        .set({ repository: moved(repository) })
        .where(eq(worktrees.key, key))
        .run();
  }

  /** Git would otherwise prune its record of a worktree that is no longer where it was made. */
  async function tellGit(): Promise<void> {
    for (const [id, old] of oldPaths) {
      const path = join(home.worktrees, id);
      if (existsSync(old) || !existsSync(join(path, ".git"))) continue;
      const repaired = openGit(path, env).then((git) => git.run(["worktree", "repair"]));
      await repaired.catch((error) => options.log.warn(`Git was not told that ${old} has moved`, error));
    }
  }

  inBackground(options, "Following the moved home", store.write(rewrite).then(tellGit));
}
