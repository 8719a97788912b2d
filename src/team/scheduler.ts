import type { Message, Thread } from "../bus/context.ts";
import { isOpen } from "../bus/threads.ts";
import { inBackground, type Seat, type TeamOptions, type Turn } from "./context.ts";
import { costAfter, createEndings } from "./endings.ts";
import { type Folders, folderOf } from "./folders.ts";
import type { Pausing } from "./pausing.ts";
import type { Prompts } from "./prompt.ts";
import { LEFT_BEHIND, type Outcome, type Runner } from "./runner.ts";
import { reportedBy, type Seats } from "./seats.ts";
import { commandIn } from "./slash-commands.ts";
import type { Transcripts } from "./transcripts.ts";
import { type Turns, turnView } from "./turns.ts";
import type { Wakes } from "./wakes.ts";

const KEPT_WAKERS = 100;
const SAVE_AGAIN_MS = 2000;

interface Parts {
  seats: Seats;
  turns: Turns;
  wakes: Wakes;
  folders: Folders;
  pausing: Pausing;
  prompts: Prompts;
  runner: Runner;
  transcripts: Transcripts;
}

type EndHook = (turn: Turn, thread: Thread) => void;

export type Scheduler = ReturnType<typeof createScheduler>;

/**
 * Turns wakes into turns, one at a time for each seat. A turn is stored in the same commit as what caused it, so
 * no wake is lost or taken twice, and no second sync delays the prompt.
 */
export function createScheduler(options: TeamOptions, parts: Parts) {
  const { store, bus, log } = options;
  const { seats, turns, wakes, folders, pausing, prompts, runner, transcripts } = parts;
  const { threads, presence, events } = bus;
  const end = createEndings(options, parts);
  const hooks: EndHook[] = [];
  const unsaved = new Set<Promise<void>>();
  let isEnding = false;
  let isClosing = false;

  const isUntrusted = ({ authorKind, authorId }: Message): boolean =>
    authorKind === "guest" ||
    (authorKind === "seat" && seats.findEvenRemoved(authorId ?? "")?.permissions === "read-only");

  /** A slash command gets a turn to itself, after one for the wakes before it. */
  function nextStretch(seat: Seat, thread: Thread): Pick<Turn, "upTo" | "command"> {
    for (const seq of wakes.withSlash(seat)) {
      const command = commandIn(bus.messages.at(thread, seq)?.content ?? "", reportedBy(seat).commands);
      if (!command) continue;
      return wakes.firstFor(seat.id)?.seq === seq ? { upTo: seq, command } : { upTo: seq - 1, command: null };
    }
    return { upTo: thread.lastSeq, command: null };
  }

  /** Returns true if it only passed an answer on, so that other seats may have become due. */
  function begin(seat: Seat, thread: Thread): boolean {
    const { upTo, command } = nextStretch(seat, thread);
    const news = bus.pages.read(thread, { after: seat.seenSeq, before: upTo + 1, except: seat.id, limit: 1 });
    if (!command && !news.messages.length) {
      // The answer that it waited for was a PASS, which leaves it nothing to read.
      const lowered = wakes.take(seat, upTo).some((wake) => wake.lowered);
      if (!wakes.debtorsOf(seat).length) wakes.answer(seat, upTo, 0, lowered);
      seats.changed(seat.id);
      return true;
    }
    if (pausing.admit(thread)) start(seat, thread, upTo, command);
    return false;
  }

  function start(seat: Seat, thread: Thread, upTo: number, command: string | null): void {
    const taken = wakes.take(seat, upTo);
    const wokenBy = taken.flatMap(({ seq }) => (seq ? [seq] : [])).slice(-KEPT_WAKERS);
    const reading = prompts.read(seat, thread, { upTo, wokenBy });
    const last = turns.lastOf(seat.id);
    const repeatsLowered = last?.lowered === true && last.upTo > seat.seenSeq;
    const lowered = repeatsLowered || taken.some((wake) => wake.lowered) || reading.messages.some(isUntrusted);
    const turn = turns.insert(seat, { seenSeq: seat.seenSeq, upTo, command, wokenBy, lowered });
    seats.update(seat.id, { turns: seat.turns + 1, failed: false });
    events.emit("turn.started", turnView(turn, thread), { operatorOnly: true });
    store.afterCommit(() => {
      if (isClosing) return;
      presence.setWorking(seat.id, thread.id, true);
      track(
        turn,
        runner.run(turn, seat, thread, reading).then((outcome) => saveWhenPossible(turn, outcome)),
      );
    });
  }

  /** Inside a write. Starts a turn for each seat of the thread that is due one. */
  function advance({ key }: Pick<Thread, "key">): void {
    if (isEnding || isClosing) return;
    for (const seat of seats.in(key)) {
      if (!wakes.anyFor(seat.id) || turns.runningOf(seat.id)) continue;
      const thread = threads.findByKey(key) as Thread;
      if (!isOpen(thread) || thread.paused) return;
      if (!folderOf(seat, thread)) {
        folders.ask(seat, thread);
        continue;
      }
      if (!begin(seat, thread)) continue;
      advance(thread);
      return;
    }
  }

  function finish({ id, seatId }: Turn, outcome: Outcome): void {
    store.afterCommit(() => presence.setWorking(seatId, "", false));
    const turn = turns.find(id);
    // Its thread may have been purged meanwhile.
    if (!turn) return;
    const thread = threads.findByKey(turn.threadKey) as Thread;
    // No turn starts before all of the answer is posted and what it settles is settled.
    isEnding = true;
    let ended: Turn;
    try {
      ended = end(turn, seats.findEvenRemoved(turn.seatId) as Seat, thread, outcome);
    } finally {
      isEnding = false;
    }
    if (isOpen(thread) && ended.status !== "cancelled") pausing.checkBudgets(thread);
    advance(thread);
    for (const hook of hooks) hook(ended, thread);
  }

  async function saveWhenPossible(turn: Turn, outcome: Outcome): Promise<void> {
    for (let tries = 0; ; tries++) {
      try {
        return await store.write(() => finish(turn, outcome));
      } catch (error) {
        // The answer is kept through a full disk, for as long as the bus runs.
        if (isClosing) throw error;
        if (!tries) log.error(`The answer of @${turn.handle} cannot be stored yet`, error);
        await Bun.sleep(SAVE_AGAIN_MS);
      }
    }
  }

  /** Fails a turn that the last run left behind at once, and then reads from its transcript what it had used. */
  async function salvage(turn: Turn): Promise<void> {
    await saveWhenPossible(turn, LEFT_BEHIND);
    if (!turns.find(turn.id)) return;
    const { card, toolCalls } = await transcripts.read(turn);
    await store.write(() => {
      const seat = seats.findEvenRemoved(turn.seatId);
      if (!seat) return;
      turns.update(turn.id, { toolCalls, usage: card.usage });
      seats.update(seat.id, costAfter(seat, card.usage));
    });
  }

  function track(turn: Turn, saving: Promise<void>): void {
    const saved = saving
      .catch((error) => log.warn("The end of a turn could not be stored", error))
      .finally(() => {
        runner.forget(turn.id);
        unsaved.delete(saved);
      });
    unsaved.add(saved);
  }

  return {
    advance,

    /** `hook` runs inside the write that ends a turn. */
    onEnd: (hook: EndHook): void => void hooks.push(hook),

    /** Fails the turns that the last run of the bus left behind, and takes up its wakes. */
    resume(): void {
      for (const turn of turns.running()) track(turn, salvage(turn));
      const keys = new Set(wakes.seatIds().flatMap((id) => seats.find(id)?.threadKey ?? []));
      for (const key of keys)
        inBackground(
          options,
          "Waking a seat",
          store.write(() => advance({ key })),
        );
    },

    async close(): Promise<void> {
      isClosing = true;
      for (const turn of turns.running()) runner.halt(turn, "interrupted");
      await Promise.all(unsaved);
    },
  };
}
