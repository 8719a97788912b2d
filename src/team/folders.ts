import { existsSync } from "node:fs";
import { and, eq, isNotNull } from "drizzle-orm";
import type { Thread } from "../bus/context.ts";
import { resolveWorkspace } from "../bus/workspace.ts";
import { messageOf, ParleyError } from "../errors.ts";
import { tasks } from "../store/schema/team.ts";
import type { Seat, TeamOptions } from "./context.ts";
import type { Seats } from "./seats.ts";
import type { Worktrees } from "./worktrees/worktrees.ts";

export type Folders = ReturnType<typeof createFolders>;

export const FOLDER_DECISION = "workspace";

/** A remote seat's thread has a folder on this machine, which is of no use to it. */
export const folderOf = (seat: Seat, thread: Thread): string | null =>
  seat.workspace ?? (seat.remote ? null : thread.workspace);

/** Where seats work. No folder is ever assumed: without one, the operator is asked. */
export function createFolders({ bus, store, env, log }: TeamOptions, seats: Seats, worktrees: Worktrees) {
  const { decisions, threads } = bus;
  const branching = new Map<string, Promise<string>>();

  const asked = (thread: Thread) =>
    decisions.list(thread).flatMap(({ decision }) => (decision.kind === FOLDER_DECISION ? [decision] : []));

  /** A task's folder has to lie in its parent's, so that is the one to choose. */
  function chooserFor(thread: Thread): Thread {
    const waits = and(eq(tasks.id, thread.id), isNotNull(tasks.folder));
    return thread.parentId && store.db.select().from(tasks).where(waits).get() ? threads.get(thread.parentId) : thread;
  }

  /** Checks a folder that the operator has given for a seat. */
  function check(given: string, isRemote: boolean): string {
    if (!isRemote) return resolveWorkspace(given, env);
    if (/^(\/|[a-z]:[\\/])/i.test(given)) return given;
    const detail = `workspace: ${given} is not an absolute path on the agent's machine`;
    throw new ParleyError("INVALID_ARGUMENT", detail, { field: "workspace" });
  }

  async function branch(seat: Seat, thread: Thread, from: string): Promise<string> {
    const made = await worktrees.create({ seatId: seat.id, handle: seat.handle, thread, workspace: from });
    const { id, path, branch, workspace } = made;
    await store.write(() => seats.update(seat.id, { workspace, worktree: { id, path, branch } }));
    return workspace;
  }

  decisions.onAnswer(({ kind, agentId }, { values }, thread) => {
    if (kind !== FOLDER_DECISION || !values) return;
    const workspace = check(String(values.workspace).trim(), agentId !== null);
    if (agentId) seats.update(agentId, { workspace });
    else threads.update(thread, { workspace });
  });

  return {
    check,

    /** Inside a write. One decision serves all of a thread's local seats. */
    ask(seat: Seat, within: Thread): void {
      const thread = chooserFor(within);
      const agentId = seat.remote ? seat.id : undefined;
      if (asked(thread).some((decision) => decision.agentId === (agentId ?? null))) return;
      decisions.open(thread, {
        kind: FOLDER_DECISION,
        agentId,
        title: `Choose a folder for @${seat.handle} to work in`,
        detail: { text: agentId ? "A path on the machine that it runs on." : "It becomes this thread's workspace." },
        fields: [{ id: "workspace", label: "Folder", type: agentId ? "text" : "folder", required: true }],
        options: [
          { id: "use", label: "Use this folder" },
          { id: "cancel", label: "Not now", kind: "reject_once" },
        ],
      });
    },

    /** Inside a write. Withdraws the questions that no seat needs answered any more. */
    stopAsking(thread: Thread): void {
      for (const { id, agentId } of asked(thread)) {
        const askers = [thread, ...threads.children(thread).filter((child) => chooserFor(child).id === thread.id)];
        const isNeeded = askers.some((each) =>
          seats.in(each.key).some((seat) => !folderOf(seat, each) && (agentId ? seat.id === agentId : !seat.remote)),
        );
        if (!isNeeded) decisions.withdraw(id);
      }
    },

    /** The folder of a seat that has one, ready to work in. Its worktree is made now if that is still to do. */
    async prepare(seat: Seat, thread: Thread): Promise<string> {
      const folder = folderOf(seat, thread) as string;
      if (seat.remote) return folder;
      await worktrees.ensure(folder);
      if (!existsSync(folder))
        throw new ParleyError("CONFLICT", `Its folder ${folder} is gone. Restore it or choose another, then retry.`);
      const { wantsWorktree, worktree, workspace } = seats.get(seat.id);
      if (!wantsWorktree || worktree) return worktree ? (workspace as string) : folder;
      const made = branching.get(seat.id) ?? branch(seat, thread, folder).finally(() => branching.delete(seat.id));
      branching.set(seat.id, made);
      return made;
    },

    /** Commits what a delegated task has done, so that other agents can read it on its branch. */
    async handIn(seatId: string, thread: Thread): Promise<void> {
      const worktree = thread.parentId === null ? null : seats.find(seatId)?.worktree;
      if (!worktree) return;
      await worktrees
        .commit(worktree.id)
        .catch((error) => log.warn(`The work on ${worktree.branch} is left uncommitted`, messageOf(error)));
    },
  };
}
