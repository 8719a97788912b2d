import type { Thread } from "../bus/context.ts";
import { isOpen } from "../bus/threads.ts";
import { inBackground, type Seat, type TeamOptions } from "./context.ts";
import type { Controls } from "./controls.ts";
import { family } from "./family.ts";
import type { Processes } from "./processes.ts";
import type { Seating } from "./seating.ts";
import type { Seats } from "./seats.ts";
import type { Transcripts } from "./transcripts.ts";
import type { Turns } from "./turns.ts";

interface Parts {
  seats: Seats;
  turns: Turns;
  transcripts: Transcripts;
  processes: Processes;
  controls: Controls;
  seating: Seating;
}

/** Keeps seats in step with what happens to their threads and adapters. */
export function startUpkeep(
  options: TeamOptions,
  { seats, turns, transcripts, processes, controls, seating }: Parts,
): void {
  const { store, bus, adapters } = options;
  const { events, threads } = bus;
  const write = (work: () => void): void => inBackground(options, "Updating seats", store.write(work));

  function dismiss(all: Seat[]): void {
    controls.stop(all);
    for (const { id } of all) store.afterCommit(() => void processes.release(id));
  }

  /** Runs `work` in a write of its own, for the threads that have anything to do with seats. */
  const withThread =
    (work: (thread: Thread) => void) =>
    ({ id }: { id: string }): void => {
      const known = threads.find(id);
      if (!known || !(seats.anyIn(known.key) || threads.children(known).length)) return;
      write(() => {
        const thread = threads.find(id);
        if (thread) work(thread);
      });
    };

  const stopIfEnded = withThread((thread) => {
    if (!isOpen(thread)) dismiss(family(threads, thread).flatMap(({ key }) => seats.in(key)));
  });
  events.on("thread.state", stopIfEnded);
  events.on("thread.deleted", stopIfEnded);
  events.on("thread.updated", withThread(seating.reconsider));

  const sweep = (): void => inBackground(options, "Deleting transcripts", processes.drained().then(transcripts.sweep));
  events.on("thread.purged", sweep);
  inBackground(options, "Deleting transcripts", transcripts.sweep());

  /** Its own conversations go to the trash. A thread that it shared keeps its messages, and loses their cards. */
  async function forget(adapter: string): Promise<void> {
    const doomed = await store.write(() => {
      const all = seats.ofAdapter(adapter);
      for (const seat of all) turns.forgetTranscripts(seat);
      const isOwn = (thread: Thread): boolean =>
        family(threads, thread).every(({ key }) => seats.everIn(key).every((seat) => seat.adapter === adapter)) &&
        !bus.members.list(thread).some(({ agent }) => agent.kind !== "seat");
      const own = [...new Set(all.map(({ threadKey }) => threadKey))].flatMap((key) => threads.findByKey(key) ?? []);
      return own.filter((thread) => thread.deletedAt === null && isOwn(thread));
    });
    for (const { id } of doomed) if (threads.find(id)?.deletedAt === null) await bus.trash.put(id);
  }

  function follow(id: string): void {
    const adapter = adapters.find(id);
    for (const seat of seats.ofAdapter(id).filter(({ removedAt }) => removedAt === null)) {
      const hasMoved = adapter !== undefined && adapter.remote !== seat.remote;
      if ((!adapter?.enabled || hasMoved) && (processes.stateOf(seat.id) || turns.runningOf(seat.id))) dismiss([seat]);
      // The change may be the key that it lacked, which only a new process reads.
      else if (seat.failed) store.afterCommit(() => void (turns.runningOf(seat.id) || processes.release(seat.id)));
      if (hasMoved)
        seats.update(seat.id, { remote: adapter.remote, workspace: null, worktree: null, wantsWorktree: false });
    }
  }

  events.on("adapter.changed", ({ id }) => write(() => follow(id)));
  events.on("adapter.removed", ({ id, delete_history }) => {
    write(() => follow(id));
    if (delete_history) inBackground(options, "Deleting an adapter's history", forget(id));
  });

  events.on("adapter.logged_in", ({ id }) =>
    write(() => {
      for (const seat of seats.ofAdapter(id)) {
        const thread = threads.findByKey(seat.threadKey);
        const waits = seat.failed && !seat.stopped && turns.lastOf(seat.id)?.errorKind === "login_needed";
        if (waits && thread && isOpen(thread)) controls.retry(seat);
      }
    }),
  );
}
