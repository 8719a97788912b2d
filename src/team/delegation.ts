import { relative } from "node:path";
import * as v from "valibot";
import type { Agent, Thread } from "../bus/context.ts";
import { checkContent, SYSTEM } from "../bus/messages.ts";
import { fold, tidy, toHandle } from "../bus/names.ts";
import { requireOpen } from "../bus/threads.ts";
import { messageOf, ParleyError } from "../errors.ts";
import { described, text, whole, words } from "../input.ts";
import { LIMITS } from "../limits.ts";
import { inBackground, type Seat, type TeamOptions } from "./context.ts";
import { family, lineage } from "./family.ts";
import { FOLDER_DECISION, type Folders, folderOf } from "./folders.ts";
import { isGuarded, isWithin, realPath } from "./paths.ts";
import { isStrict, policyOf, stricter } from "./policy.ts";
import type { Seating } from "./seating.ts";
import { askingValue, optionsUnder } from "./task-options.ts";
import { createTasks, type Task, type TaskParts } from "./tasks.ts";

export const Delegate = v.object({
  agent_type: words(80),
  task: described(words(LIMITS.messageBytes), "All that it needs to know: it sees nothing of this thread"),
  working_dir: v.optional(described(text(4096), "A folder in your workspace")),
  worktree: v.optional(described(v.boolean(), "Give it a git worktree and branch of its own")),
});

export const TaskQuery = v.object({
  task_ids: v.pipe(v.array(v.string()), v.minLength(1), v.maxLength(64)),
  wait_ms: v.optional(described(whole(), "Wait until one ends, for at most 50000")),
});

export interface TaskStatus {
  task_id: string;
  status: Task["status"];
  text: string;
  /** What it waits for the operator to decide. */
  blocked_on?: { kind: string; title: string };
  worktree?: { path: string; branch: string };
}

const TOPIC_LENGTH = 80;

interface Parts extends TaskParts {
  folders: Folders;
  seating: Seating;
}

export type Delegation = ReturnType<typeof createDelegation>;

const instructions = (owner: string): string =>
  `${owner}, an agent in another thread, has delegated a task to you. It gets only your final answer, so make that a complete report.`;

/** Handing a task to another agent, in a child thread. */
export function createDelegation(options: TeamOptions, parts: Parts) {
  const { store, bus, adapters, config, home } = options;
  const { seats, turns, processes, scheduler, controls, folders, seating } = parts;
  const { threads, members, messages, decisions, events, secrets } = bus;
  const tasks = createTasks(options, parts);

  /** A task's folder lies in its parent's, and is none that the parent would have to ask for. */
  function folderWithin(workspace: string, given: string): string {
    const place = realPath(workspace, given);
    const root = fold(realPath(home.root, ".") ?? home.root);
    const entersHome = place && isWithin(root, fold(place)) && !isWithin(root, fold(workspace));
    if (place && isWithin(workspace, place) && !isGuarded(relative(workspace, place)) && !entersHome)
      return folders.check(place, false);
    const detail = `working_dir: must be a folder in ${workspace}, other than git's or an agent's own`;
    throw new ParleyError("INVALID_ARGUMENT", detail, { field: "working_dir" });
  }

  function checkRoom(thread: Thread): void {
    if (thread.paused)
      throw new ParleyError("CONFLICT", "This thread is paused. Wait until the operator continues it.");
    if (lineage(threads, thread).length > config.delegationDepth)
      throw new ParleyError(
        "FORBIDDEN",
        `Tasks may be delegated ${config.delegationDepth} deep at most. Do this one yourself.`,
      );
    if (tasks.running().length >= config.delegationConcurrency) {
      const detail = `The limit of ${config.delegationConcurrency} tasks at once is reached. Wait for one to end, or do this one yourself.`;
      throw new ParleyError("RATE_LIMITED", detail);
    }
  }

  /** Every built-in is enabled from the start, so only those that are on this machine are worth offering. */
  const targets = (): string[] =>
    adapters
      .list()
      .filter(({ enabled, remote, custom, launchable }) => enabled && !remote && (custom || launchable))
      .map(({ id, custom }) => (custom ? `custom:${id}` : id));

  function create(agent: Agent, parent: Thread, input: v.InferOutput<typeof Delegate>): Task {
    requireOpen(parent);
    const owner = agent.kind === "seat" ? seats.get(agent.id) : undefined;
    if (owner?.stopped || owner?.remote) throw new ParleyError("FORBIDDEN", "You cannot delegate now.");
    const target = adapters.find(input.agent_type);
    // A remote agent's folder cannot be held inside the parent's.
    if (!target?.enabled || target.remote)
      throw new ParleyError("INVALID_ARGUMENT", `agent_type: must be one of ${targets().join(", ")}`, {
        field: "agent_type",
      });
    checkRoom(parent);
    const { handle } = members.join(parent, agent);
    const workspace = owner ? folderOf(owner, parent) : parent.workspace;
    const folder = input.working_dir || ".";
    const topic = [...tidy(input.task.slice(0, 1000))].slice(0, TOPIC_LENGTH).join("").toWellFormed();
    const thread = threads.insert(
      { topic: fold(topic) ? topic : "Task", system_prompt: instructions(handle) },
      { parentId: parent.id, workspace: workspace && folderWithin(workspace, folder) },
    );
    const permissions = owner ? policyOf(owner, turns.lastOf(owner.id)) : config.permissions;
    const wish = {
      adapter: target.id,
      handle: fold(handle) === fold(toHandle(target.id)) ? `${toHandle(target.id.slice(0, 50))}-task` : undefined,
      permissions,
      worktree: input.worktree,
    };
    const chosen = optionsUnder(permissions, adapters.defaultsOf(target.id), target.custom);
    const seat = seating.place(thread, wish, { chosen });
    const row = { id: thread.id, threadKey: thread.key, ownerId: agent.id, seatId: seat.id };
    const task = tasks.insert({ ...row, status: "running", folder: workspace ? null : folder });
    const author = { authorKind: agent.kind, authorId: agent.id, author: handle };
    messages.append(thread, { ...author, content: input.task, metadata: { handoff_target: seat.handle } });
    return task;
  }

  const waitingIn = (parentId: string): Task[] =>
    tasks.running().filter(({ id, folder }) => folder !== null && threads.find(id)?.parentId === parentId);

  /** Inside a write. Starts the tasks that waited for this thread's workspace. */
  function release({ id, workspace }: Thread): void {
    if (workspace === null) return;
    for (const task of waitingIn(id)) {
      const thread = threads.get(task.id);
      let folder: string;
      try {
        folder = folderWithin(workspace, task.folder ?? ".");
      } catch (error) {
        const { seq } = messages.append(thread, { ...SYSTEM, content: messageOf(error) });
        tasks.end(task, { status: "failed", resultSeq: seq });
        controls.stop(seats.in(thread.key));
        continue;
      }
      tasks.update(task, { folder: null });
      scheduler.advance(threads.update(thread, { workspace: folder }));
    }
  }

  decisions.onAnswer(({ kind, agentId }, { option }, { id }) => {
    if (kind !== FOLDER_DECISION || agentId) return;
    if (option === "cancel") controls.stop(waitingIn(id).flatMap(({ threadKey }) => seats.in(threadKey)));
    else release(threads.get(id));
  });
  events.on("thread.updated", ({ id, workspace }) => {
    if (workspace && waitingIn(id).length)
      inBackground(
        options,
        "Starting a task",
        store.write(() => release(threads.get(id))),
      );
  });
  events.on("decision.opened", ({ thread_id }) => {
    for (const { id } of lineage(threads, threads.find(thread_id) as Thread)) tasks.waiters.wake(id);
  });

  const isCustom = (seat: Seat): boolean => adapters.find(seat.adapter)?.custom === true;

  /** Makes a task's agent ask from now on, also in the middle of its turn. */
  async function makeAsk(before: Seat, now: Seat): Promise<void> {
    const session = await processes.settled(now.id);
    for (const option of session?.options.filter(({ id }) => id in before.chosen && !(id in now.chosen)) ?? []) {
      const value = askingValue(option, isCustom(now));
      if (value !== undefined) await session?.setOption(option.id, value);
    }
    if (isStrict(now.permissions)) await session?.setStrict(true);
  }

  // Tightening a seat's policy tightens its tasks', and theirs in turn.
  seating.onPolicy(function tighten(owner): void {
    for (const seat of tasks.workersOf(owner.id)) {
      const permissions = stricter(seat.permissions, owner.permissions);
      if (permissions === seat.permissions) continue;
      seats.update(seat.id, { permissions, chosen: optionsUnder(permissions, seat.chosen, isCustom(seat)) });
      const tightened = seats.get(seat.id);
      store.afterCommit(() => inBackground(options, "Tightening a task's mode", makeAsk(seat, tightened)));
      tighten(tightened);
    }
  });

  function owned(agent: Agent, id: string): Task {
    const task = tasks.find(id.trim());
    if (task?.ownerId === agent.id) return task;
    throw new ParleyError("NOT_FOUND", `You have no task with the id ${id.slice(0, 80)}.`);
  }

  function blockOf(task: Task): TaskStatus["blocked_on"] {
    const [thread, ...above] = lineage(threads, threads.find(task.id) as Thread) as [Thread, ...Thread[]];
    const own = family(threads, thread).flatMap((each) => decisions.list(each));
    const holds = ({ kind, detail }: { kind: string; detail: Record<string, unknown> }): boolean =>
      task.folder === null ? detail.reason === "budget" && !turns.runningOf(task.seatId) : kind === FOLDER_DECISION;
    const found = own[0] ?? above.flatMap((each) => decisions.list(each)).find(({ decision }) => holds(decision));
    return found && { kind: found.decision.kind, title: secrets.mask(found.decision.title) };
  }

  function statusOf(task: Task, bytes: number): TaskStatus {
    const worktree = seats.findEvenRemoved(task.seatId)?.worktree;
    return {
      task_id: task.id,
      status: task.status,
      text: tasks.textOf(task, bytes),
      blocked_on: task.status === "running" ? blockOf(task) : undefined,
      worktree: worktree ? { path: worktree.path, branch: worktree.branch } : undefined,
    };
  }

  return {
    targets,

    async delegate(agent: Agent, thread: Thread, input: v.InferOutput<typeof Delegate>): Promise<{ task_id: string }> {
      checkContent(input.task);
      secrets.refuse(input.task);
      return { task_id: (await store.write(() => create(agent, threads.get(thread.id), input))).id };
    },

    /** A wait ends when a task ends or needs the operator, and at once if there is a result that has not been given. */
    async status(agent: Agent, query: v.InferOutput<typeof TaskQuery>, signal: AbortSignal): Promise<TaskStatus[]> {
      const read = (): Task[] => [...new Set(query.task_ids)].map((id) => owned(agent, id));
      const isNews = ({ status, delivered }: Task): boolean => status !== "running" && !delivered;
      const before = read();
      const running = before.flatMap(({ id, status }) => (status === "running" ? [id] : []));
      if (query.wait_ms && running.length && !before.some(isNews))
        await tasks.waiters.until(running, signal, query.wait_ms);
      const all = read();
      const news = signal.aborted ? [] : all.filter(isNews);
      if (news.length) await store.write(() => news.map((task) => tasks.update(task, { delivered: true })));
      return all.map((task) => statusOf(task, Math.floor(LIMITS.replyBytes / all.length)));
    },

    cancel: (agent: Agent, id: string): Promise<Pick<TaskStatus, "task_id" | "status">> =>
      store.write(() => {
        tasks.cancel(owned(agent, id));
        const task = owned(agent, id);
        folders.stopAsking(threads.get(threads.get(task.id).parentId ?? ""));
        return { task_id: task.id, status: task.status };
      }),

    close: tasks.waiters.close,
  };
}
