import { and, eq, inArray, ne, type SQL } from "drizzle-orm";
import type { Thread } from "../bus/context.ts";
import { messageId } from "../bus/message-view.ts";
import { SYSTEM } from "../bus/messages.ts";
import { isOpen } from "../bus/threads.ts";
import { cutToBytes } from "../limits.ts";
import { tasks } from "../store/schema/team.ts";
import type { Seat, TeamOptions, Turn } from "./context.ts";
import type { Controls } from "./controls.ts";
import type { Processes } from "./processes.ts";
import type { Questions } from "./questions.ts";
import { createRendezvous } from "./rendezvous.ts";
import type { Scheduler } from "./scheduler.ts";
import type { Seats } from "./seats.ts";
import type { Turns } from "./turns.ts";
import type { Wakes } from "./wakes.ts";

export type Task = typeof tasks.$inferSelect;

const POSTED_BYTES = 32 * 1024;
const ENDED_AS = { completed: "completed", failed: "failed", cancelled: "canceled", running: "running" } as const;

export interface TaskParts {
  seats: Seats;
  turns: Turns;
  wakes: Wakes;
  processes: Processes;
  scheduler: Scheduler;
  controls: Controls;
  questions: Questions;
}

declare module "../bus/events.ts" {
  interface EventMap {
    "task.ended": { thread_id: string; seat_id: string; status: Task["status"] };
  }
}

export type Tasks = ReturnType<typeof createTasks>;

/** The records of delegated tasks: when one has ended, and how its owner hears of it. */
export function createTasks({ store, bus }: TeamOptions, parts: TaskParts) {
  const { seats, turns, wakes, processes, scheduler, controls, questions } = parts;
  const { db } = store;
  const { threads, messages } = bus;
  const waiters = createRendezvous();
  const isRunning = eq(tasks.status, "running");

  const select = (...where: (SQL | undefined)[]): Task[] =>
    db
      .select()
      .from(tasks)
      .where(and(...where))
      .all();
  const find = (id: string): Task | undefined => select(eq(tasks.id, id))[0];
  const update = (task: Task, changes: Partial<Task>): Task =>
    db.update(tasks).set(changes).where(eq(tasks.id, task.id)).returning().get();

  /** The seats that may still work for an owner. One that has failed can be retried, or woken by a task of its own. */
  const workersOf = (ownerId: string): Seat[] =>
    select(eq(tasks.ownerId, ownerId), inArray(tasks.status, ["running", "failed"])).flatMap(
      ({ seatId }) => seats.find(seatId) ?? [],
    );

  function textOf({ id, resultSeq }: Task, bytes: number): string {
    const thread = threads.find(id);
    const whole = (thread && resultSeq !== null && messages.at(thread, resultSeq)?.content) || "";
    const text = cutToBytes(whole, bytes);
    if (text === whole) return text;
    return `${text}\n[cut: msg_get with message_id ${messageId({ id }, resultSeq ?? 0)} and offset ${text.length} has the rest]`;
  }

  /** Posts the result for an owner that is not about to fetch it. */
  function deliver(task: Task): void {
    const owner = seats.findEvenRemoved(task.ownerId);
    if (owner ? turns.runningOf(owner.id) : waiters.has(task.id)) return;
    update(task, { delivered: true });
    const parent = threads.find(threads.find(task.id)?.parentId ?? "");
    if (!parent || !isOpen(parent)) return;
    const worker = seats.findEvenRemoved(task.seatId);
    const { branch, path } = worker?.worktree ?? {};
    // Only a completed turn is committed.
    const place = task.status === "completed" ? `on the branch ${branch}` : `in ${path}`;
    const work = branch ? ` Its work is ${place}.` : "";
    const ending = task.status === "canceled" ? "was canceled" : task.status;
    const content = `Task ${task.id}, delegated to ${worker?.adapter}, ${ending}.${work}\n\n${textOf(task, POSTED_BYTES)}`;
    // A seat is woken below instead, together with how far the result can be trusted.
    const metadata = { task_id: task.id, ...(!owner && { handoff_target: task.ownerId }) };
    const { seq } = messages.append(parent, { ...SYSTEM, content: content.trimEnd(), metadata });
    if (!owner) return;
    wakes.add(owner, seq, turns.lastOf(task.seatId)?.lowered ?? false);
    scheduler.advance(parent);
  }

  function end(task: Task, changes: Pick<Task, "status"> & Partial<Task>): void {
    const ended = update(task, { delivered: false, folder: null, ...changes });
    if (!ended.delivered) deliver(ended);
    const news = { thread_id: task.id, seat_id: task.seatId, status: ended.status };
    bus.events.emit("task.ended", news, { operatorOnly: true });
    store.afterCommit(() => waiters.wake(task.id));
  }

  function cancel(task: Task): void {
    if (find(task.id)?.status !== "running") return;
    end(task, { status: "canceled", delivered: true });
    controls.stop(seats.in(task.threadKey));
  }

  function settle(turn: Turn, thread: Thread): void {
    const task = thread.parentId === null ? undefined : find(thread.id);
    if (task?.seatId !== turn.seatId) return;
    const hasMoreToDo = turns.runningOf(turn.seatId) !== undefined || wakes.anyFor(turn.seatId);
    const awaits =
      select(eq(tasks.ownerId, turn.seatId), isRunning).length > 0 || questions.anyOpen(turn.seatId, thread);
    // If its last word is PASS, the one before is its result.
    const resultSeq = turn.messageSeq ?? task.resultSeq;
    if (turn.status === "completed" && (hasMoreToDo || awaits)) {
      if (task.status === "running") update(task, { resultSeq });
      return;
    }
    // The operator can retry a task that failed, and its owner still wants the result.
    if (task.status === "running" || (task.status === "failed" && turn.status === "completed"))
      end(task, { status: ENDED_AS[turn.status], resultSeq });
    else if (task.status !== "canceled" || turn.status !== "cancelled") return;
    // An agent takes hundreds of megabytes, and few tasks are continued.
    store.afterCommit(() => void (turns.runningOf(turn.seatId) || processes.release(turn.seatId)));
  }

  scheduler.onEnd((turn, thread) => {
    for (const task of select(eq(tasks.ownerId, turn.seatId), ne(tasks.status, "running"), eq(tasks.delivered, false)))
      deliver(task);
    settle(turn, thread);
  });

  controls.onStop((seat) => {
    for (const task of select(eq(tasks.ownerId, seat.id), isRunning)) cancel(task);
    controls.stop(workersOf(seat.id).filter(({ stopped }) => !stopped));
    for (const task of select(eq(tasks.seatId, seat.id), isRunning))
      end(task, { status: "canceled", delivered: seats.findEvenRemoved(task.ownerId)?.stopped === true });
  });

  return {
    find,
    textOf,
    waiters,
    workersOf,
    running: (): Task[] => select(isRunning),

    /** These are used inside a write. */
    insert: (task: typeof tasks.$inferInsert): Task => db.insert(tasks).values(task).returning().get(),
    update,
    end,
    cancel,
  };
}
