import type { Thread } from "../bus/context.ts";
import { SYSTEM } from "../bus/messages.ts";
import { isOpen, requireOpen } from "../bus/threads.ts";
import { ParleyError } from "../errors.ts";
import type { Seat, TeamOptions } from "./context.ts";
import { family } from "./family.ts";
import type { Pausing } from "./pausing.ts";
import type { Runner } from "./runner.ts";
import type { Scheduler } from "./scheduler.ts";
import type { Seats } from "./seats.ts";
import type { Turns } from "./turns.ts";
import type { Wakes } from "./wakes.ts";

interface Parts {
  seats: Seats;
  turns: Turns;
  wakes: Wakes;
  pausing: Pausing;
  runner: Runner;
  scheduler: Scheduler;
}

export type Controls = ReturnType<typeof createControls>;

/** Stop and Retry. All inside a write. */
export function createControls(
  { store, bus }: TeamOptions,
  { seats, turns, wakes, pausing, runner, scheduler }: Parts,
) {
  const { threads, messages } = bus;
  const hooks: ((seat: Seat) => void)[] = [];

  function stop(all: Seat[]): void {
    // All of them first, so that stopping one wakes no other.
    for (const seat of all) seats.update(seat.id, { stopped: true });
    for (const seat of all) {
      const thread = threads.findByKey(seat.threadKey) as Thread;
      const turn = turns.runningOf(seat.id);
      wakes.take(seat);
      if (turn) store.afterCommit(() => runner.halt(turn, "cancelled"));
      else {
        const isAwaited = wakes.creditorsOf(seat, thread.lastSeq).some((id) => seats.find(id)?.stopped === false);
        const notice = isAwaited
          ? messages.append(thread, { ...SYSTEM, content: `@${seat.handle} was stopped.` })
          : null;
        wakes.answer(seat, thread.lastSeq, notice?.seq ?? 0, false);
        scheduler.advance(thread);
      }
      for (const hook of hooks) hook(seat);
    }
  }

  return {
    /** Ends the seats' turns, drops their wakes, and keeps them quiet until the operator writes. */
    stop,

    /** `hook` runs inside the write that stops a seat. */
    onStop: (hook: (seat: Seat) => void): void => void hooks.push(hook),

    stopAll(thread: Thread): void {
      const all = family(threads, thread);
      stop(all.flatMap(({ key }) => seats.in(key)));
      for (const each of all) if (isOpen(each)) pausing.resume(each, "loop");
    },

    /** Runs a seat's last turn again, with the messages that it had and any that came since. */
    retry(seat: Seat): void {
      const thread = threads.getByKey(seat.threadKey);
      requireOpen(thread);
      const last = turns.lastOf(seat.id);
      if (last?.status !== "failed" && last?.status !== "cancelled") {
        const why = last?.status === "running" ? "is working now" : "has no failed or stopped turn to retry";
        throw new ParleyError("CONFLICT", `@${seat.handle} ${why}.`);
      }
      const seenSeq = Math.min(seat.seenSeq, last.seenSeq ?? last.upTo - 1);
      seats.update(seat.id, { stopped: false, seenSeq, heardSeq: 0 });
      for (const seq of last.wokenBy.length ? last.wokenBy : [0])
        wakes.add({ ...seat, stopped: false }, seq, last.lowered, last.answered ?? []);
      pausing.attend(thread, true);
      scheduler.advance(thread);
    },
  };
}
