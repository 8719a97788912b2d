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

  function threadChanged({ id }: { id: string }): void {
    const known = threads.find(id);
    if (!known || !(seats.anyIn(known.key) || threads.children(known).length)) return;
    write(() => {
      const thread = threads.find(id);
      if (!thread) return;
      if (!isOpen(thread)) dismiss(family(threads, thread).flatMap(({ key }) => seats.in(key)));
      else seating.reconsider(thread);
    });
  }

  for (const type of ["thread.state", "thread.deleted", "thread.updated"] as const) events.on(type, threadChanged);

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

  events.on("adapter.removed", ({ id, delete_history }) => {
    write(() => dismiss(seats.ofAdapter(id).filter((seat) => processes.stateOf(seat.id))));
    if (delete_history) inBackground(options, "Deleting an adapter's history", forget(id));
  });

  events.on("adapter.changed", ({ id }) => {
    if (adapters.enabledIds().includes(id)) return;
    write(() => dismiss(seats.ofAdapter(id).filter((seat) => processes.stateOf(seat.id))));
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
