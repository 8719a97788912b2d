import { join, relative, sep } from "node:path";
import type { Thread } from "../../bus/context.ts";
import { OPERATOR_AUTHOR } from "../../bus/messages.ts";
import { isOpen } from "../../bus/threads.ts";
import { messageOf, ParleyError } from "../../errors.ts";
import { newId } from "../../ids.ts";
import type { Services } from "../../services.ts";
import { readChanges } from "./changes.ts";
import { createFolders, topOf } from "./folders.ts";
import { type Git, openGit } from "./git.ts";
import { leftOut } from "./left-out.ts";
import {
  advance,
  bringIn,
  combine,
  findTarget,
  listed,
  refuseEmbedded,
  refuseFiltered,
  type Target,
  unmarked,
  unresolved,
} from "./merge.ts";
import { createQueues } from "./queues.ts";
import { createRecords, type Worktree } from "./records.ts";
import { commitAll, snapshot } from "./snapshot.ts";
import type { Changes, Merged, WorktreeView } from "./views.ts";

export interface WorktreeOptions extends Pick<Services, "store" | "bus" | "home" | "env" | "log"> {
  /** Ends the processes of the seats that work in `folder` or below it. Throws if one of them is in a turn. */
  vacate(folder: string): Promise<void>;
}

export interface NewWorktree {
  seatId: string;
  handle: string;
  thread: Thread;
  workspace: string;
}

interface Opened {
  row: Worktree;
  git: Git;
  repository: Git;
  target: Target;
}

export type Worktrees = ReturnType<typeof createWorktrees>;

const ANY_CHANGE = "*";
const NO_CHANGES: Changes = { files: [], total_files: 0, additions: 0, deletions: 0, left_out: [] };

const handBackText = ({ handle }: Worktree, conflicts: string[]): string =>
  [
    `@${handle} your work conflicts with newer commits on the base branch, which are now being merged into your worktree. These files are in conflict, named from the top of the repository:`,
    ["```", ...conflicts.map((path) => JSON.stringify(path)), "```"].join("\n"),
    "Edit each so that it keeps the intent of both sides and has no conflict markers left. One without markers is binary, or was deleted on one side: leave the right version, or delete it. You need not run git. Say when you are done.",
  ].join("\n\n");

/** A checkout and a branch of their own for seats, and what the operator can do with the work in them. */
export function createWorktrees(options: WorktreeOptions) {
  const { store, bus, home, env, log, vacate } = options;
  const records = createRecords(options);
  const { pathOf, view } = records;
  const folders = createFolders(options, pathOf);
  const messageFor = (row: Worktree): string => `${view(row).thread_topic.slice(0, 72)}\n\nWork of @${row.handle}.`;
  const queues = createQueues();

  /** One change at a time, since worktrees share their repository's branches. Reading holds up only its own. */
  const change = <Result>(id: string, work: () => Promise<Result>): Promise<Result> =>
    queues.run(id, () => queues.run(ANY_CHANGE, work));

  function requireOpen(id: string): Worktree {
    const row = records.get(id);
    if (row.status === "open") return row;
    throw new ParleyError("CONFLICT", `This worktree has already been ${row.status}.`);
  }

  async function open(row: Worktree): Promise<Opened> {
    if (!folders.exists(row)) await folders.make(row);
    const [git, repository] = await Promise.all([openGit(pathOf(row), env), folders.repositoryOf(row)]);
    return { row, git, repository, target: await findTarget(repository, row.base) };
  }

  /** Removes a worktree whose files are all in `merged`, unless that would lose something else. */
  async function retire({ row, git }: Opened, merged: string, status: Worktree["status"]): Promise<Worktree> {
    if ((await leftOut(git)).length) return records.update(row, { conflicts: [] });
    // The agent may have left commits on its branch and checked out another.
    const tip = await git.commitOf(`refs/heads/${row.branch}`);
    if (tip && !(await git.contains(merged, tip))) return records.update(row, { conflicts: [] });
    await folders.remove(row);
    return records.update(row, { status, conflicts: [] });
  }

  async function merge(id: string): Promise<Merged> {
    const row = requireOpen(id);
    await vacate(pathOf(row));
    const opened = await open(row);
    const { git, repository, target } = opened;
    const refuse = async (conflicts: string[], why: string): Promise<never> => {
      await records.update(row, { conflicts });
      throw new ParleyError("CONFLICT", `Nothing was merged: ${why} ${listed(conflicts)}.`, { conflicts });
    };
    const marked = await unresolved(git, row.conflicts);
    if (marked.length) return refuse(marked, "conflict markers are left in");
    const undecided = await unmarked(git, row.conflicts);
    if (undecided.length) return refuse(undecided, "nobody has chosen a version, by a turn or by git add, of");
    const work = await snapshot(git, messageFor(row));
    const result = await combine(repository, target, work, `Merge branch '${row.branch}'`);
    if ("conflicts" in result)
      return refuse(result.conflicts, `${target.branch ?? "the base"} has conflicting changes in`);
    const { commit } = result;
    await refuseFiltered(git, target.commit, commit);
    await refuseEmbedded(git, target.commit, commit);
    await advance(target.checkout ? await openGit(target.checkout, env) : repository, target, commit);
    // The work is merged even if this fails, as it does on a lock that a stopped agent's git has left.
    await git.attempt(["reset", "--quiet", work, "--"]);
    return { ...view(await retire(opened, commit, "merged")), commit };
  }

  async function handBack(id: string): Promise<WorktreeView> {
    const row = requireOpen(id);
    const thread = records.seatedIn(row);
    if (!thread || !isOpen(thread)) {
      const advice = `Resolve the conflict in ${pathOf(row)}, then merge again.`;
      throw new ParleyError("CONFLICT", `@${row.handle} is no longer in an open thread. ${advice}`);
    }
    await vacate(pathOf(row));
    const { git, repository, target } = await open(row);
    let conflicts = [...new Set([...(await unresolved(git, row.conflicts)), ...(await unmarked(git, row.conflicts))])];
    if (!conflicts.length) {
      const work = await snapshot(git, messageFor(row));
      await refuseFiltered(git, "HEAD", work);
      if ("commit" in (await combine(repository, target, work, "Trial"))) {
        await records.update(row, { conflicts });
        throw new ParleyError("CONFLICT", "There is no conflict to hand back. Merge it.");
      }
      conflicts = await bringIn(git, target, messageFor(row));
    }
    const updated = await records.update(row, { conflicts });
    await store.write(() => bus.messages.append(thread, { ...OPERATOR_AUTHOR, content: handBackText(row, conflicts) }));
    return view(updated);
  }

  /** Its seat is gone. Nobody asked to delete anything, so even an ignored file keeps it. */
  async function release(id: string): Promise<void> {
    const row = records.get(id);
    if (row.status !== "open") return;
    await vacate(pathOf(row));
    const opened = await open(row);
    const { git, target } = opened;
    const dirty = await git.attempt(["status", "--porcelain", "-unormal", "--ignored", "--ignore-submodules=dirty"], {
      limit: 0,
    });
    const isClean = dirty.code === 0 && !dirty.cut;
    if (isClean && (await git.contains(target.commit, await snapshot(git, messageFor(row)))))
      await retire(opened, target.commit, "removed");
    else records.announce(row);
  }

  /** After a turn, which may have resolved them. */
  async function recheckConflicts(id: string): Promise<void> {
    if (records.get(id).status !== "open") return;
    const { row, git, repository, target } = await open(records.get(id));
    const marked = await unresolved(git, row.conflicts);
    if (marked.length) return void (await records.update(row, { conflicts: marked }));
    const trial = await combine(repository, target, await snapshot(git, messageFor(row)), "Trial");
    await records.update(row, { conflicts: "conflicts" in trial ? trial.conflicts : [] });
  }

  function releaseAll(rows: Worktree[]): void {
    for (const { id, branch } of rows) {
      change(id, () => release(id)).catch((error) => log.warn(`The worktree of ${branch} is kept`, messageOf(error)));
    }
  }

  bus.events.on("seat.removed", ({ thread_id, seat_id }) =>
    releaseAll(records.ofThread(thread_id).filter(({ seatId }) => seatId === seat_id)),
  );
  bus.events.on("turn.ended", ({ thread_id, seat_id, status }) => {
    const row = records.ofThread(thread_id).find(({ seatId, conflicts }) => seatId === seat_id && conflicts.length);
    if (!row || status !== "completed") return;
    change(row.id, () => recheckConflicts(row.id)).catch((error) =>
      log.warn(`The conflicts of ${row.branch} were not checked`, messageOf(error)),
    );
  });
  bus.events.on("thread.purged", ({ thread_id }) => releaseAll(records.ofThread(thread_id)));

  return {
    /** `workspace` in the result is where the seat works: the same subfolder, in the new checkout. */
    create: ({ seatId, handle, thread, workspace }: NewWorktree): Promise<WorktreeView & { workspace: string }> =>
      queues.run(ANY_CHANGE, async () => {
        const refuse = (why: string): ParleyError =>
          new ParleyError("INVALID_ARGUMENT", `worktree: ${workspace} ${why}`, { field: "worktree" });
        const repository = topOf(workspace);
        if (!repository) throw refuse("is not in a git repository. Run git init and commit, or do without a worktree.");
        const git = await openGit(repository, env);
        const subfolder = relative(repository, workspace);
        const ignores = { env: { GIT_LITERAL_PATHSPECS: "0" } };
        if (subfolder && (await git.attempt(["check-ignore", "--quiet", `./${subfolder}`], ignores)).code === 0)
          throw refuse(`is ignored by the repository at ${repository}, so no work in it could be merged.`);
        const id = newId();
        const row = await records.insert({
          ...{ id, seatId, handle, threadId: thread.id, topic: thread.topic, repository, subfolder },
          branch: `parley/${handle
            .replace(/[^\p{L}\p{N}_]+/gu, "-")
            .slice(0, 40)
            .toWellFormed()}-${id}`,
          base: await git.branch(),
          status: "open",
          conflicts: [],
          createdAt: Date.now(),
        });
        try {
          await folders.make(row);
        } catch (error) {
          await folders.remove(row);
          await records.forget(row);
          throw error;
        }
        return { ...view(records.announce(row)), workspace: join(pathOf(row), subfolder) };
      }),

    /** Before each turn. If `workspace` lies in a worktree that was merged or discarded, opens that again. */
    async ensure(workspace: string): Promise<void> {
      const [id = ""] = relative(home.worktrees, workspace).split(sep);
      if (!records.find(id)) return;
      await queues.run(id, async () => {
        const row = records.get(id);
        if (!folders.exists(row)) await queues.run(ANY_CHANGE, () => folders.make(row));
        if (row.status !== "open") await records.update(row, { status: "open" });
      });
    },

    /** Commits what a finished task has left uncommitted, so that other agents can read it on the branch. */
    commit: (id: string): Promise<void> =>
      change(id, async () => {
        const { row, git } = await open(requireOpen(id));
        if ((await unresolved(git, row.conflicts)).length) return;
        await refuseFiltered(git, "HEAD", await snapshot(git, messageFor(row)));
        await commitAll(git, messageFor(row));
      }),

    /** A thread's and its child threads'. Without a thread, all that are open, whatever became of their threads. */
    list: (thread?: Thread): WorktreeView[] => (thread ? records.within(thread) : records.open()).map(view),
    get: (id: string): WorktreeView => view(records.get(id)),

    changes: (id: string, path?: string): Promise<Changes> =>
      queues.run(id, async () => {
        const row = records.get(id);
        if (row.status !== "open") return NO_CHANGES;
        const { git, target } = await open(row);
        return readChanges(git, target.commit, path);
      }),

    merge: (id: string): Promise<Merged> => change(id, () => merge(id)),
    handBack: (id: string): Promise<WorktreeView> => change(id, () => handBack(id)),

    discard: (id: string): Promise<WorktreeView> =>
      change(id, async () => {
        const row = requireOpen(id);
        await vacate(pathOf(row));
        await folders.remove(row);
        return view(await records.update(row, { status: "discarded", conflicts: [] }));
      }),

    /** Waits for what git is doing. */
    close: queues.drained,
  };
}
