import { join } from "node:path";
import { desc, eq, inArray, type SQL } from "drizzle-orm";
import type { Thread } from "../../bus/context.ts";
import { ParleyError } from "../../errors.ts";
import { iso } from "../../ids.ts";
import type { Services } from "../../services.ts";
import { worktrees } from "../../store/schema/sharing.ts";
import { family } from "../family.ts";
import type { WorktreeView } from "./views.ts";

export type Worktree = typeof worktrees.$inferSelect;

/** What the database knows of worktrees. */
export function createRecords({ store, bus, home }: Pick<Services, "store" | "bus" | "home">) {
  const { db } = store;
  const select = (where: SQL | undefined): Worktree[] =>
    db.select().from(worktrees).where(where).orderBy(desc(worktrees.key)).all();
  const find = (id: string): Worktree | undefined => select(eq(worktrees.id, id))[0];
  const pathOf = ({ id }: Pick<Worktree, "id">): string => join(home.worktrees, id);
  const idsWithin = (thread: Thread): string[] => family(bus.threads, thread).map(({ id }) => id);

  /** The thread in which its seat still sits. */
  function seatedIn({ threadId, seatId }: Worktree): Thread | undefined {
    const thread = bus.threads.find(threadId);
    const agent = bus.agents.find(seatId);
    return thread?.deletedAt === null && agent && bus.members.find(thread, agent) ? thread : undefined;
  }

  const view = (row: Worktree): WorktreeView => ({
    id: row.id,
    seat_id: row.seatId,
    handle: row.handle,
    thread_id: row.threadId,
    thread_topic: bus.threads.find(row.threadId)?.topic ?? row.topic,
    has_seat: seatedIn(row) !== undefined,
    status: row.status,
    repository: row.repository,
    path: pathOf(row),
    branch: row.branch,
    base: row.base,
    conflicts: row.conflicts,
    created_at: iso(row.createdAt),
  });

  function announce(row: Worktree): Worktree {
    bus.events.emit("worktree.changed", view(row), { operatorOnly: true });
    return row;
  }

  return {
    find,
    pathOf,
    seatedIn,
    view,
    announce,
    open: (): Worktree[] => select(eq(worktrees.status, "open")),
    /** Those of its child threads too. */
    within: (thread: Thread): Worktree[] => select(inArray(worktrees.threadId, idsWithin(thread))),
    ofThread: (id: string): Worktree[] => select(eq(worktrees.threadId, id)),

    get(id: string): Worktree {
      const row = find(id);
      if (row) return row;
      throw new ParleyError("NOT_FOUND", `No worktree has the id ${id}.`);
    },

    insert: (row: typeof worktrees.$inferInsert): Promise<Worktree> =>
      store.write(() => db.insert(worktrees).values(row).returning().get()),
    forget: ({ key }: Worktree): Promise<unknown> =>
      store.write(() => db.delete(worktrees).where(eq(worktrees.key, key)).run()),

    update: (row: Worktree, changes: Partial<Worktree>): Promise<Worktree> =>
      store.write(() => {
        const updated = db.update(worktrees).set(changes).where(eq(worktrees.key, row.key)).returning().get();
        // Those that were made from a worktree that is gone now merge to where it did.
        const heirs = updated.status === "open" ? [] : select(eq(worktrees.repository, pathOf(row)));
        for (const { key } of heirs) {
          const { repository, base } = row;
          announce(db.update(worktrees).set({ repository, base }).where(eq(worktrees.key, key)).returning().get());
        }
        return announce(updated);
      }),
  };
}
