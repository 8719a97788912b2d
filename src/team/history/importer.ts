import { eq } from "drizzle-orm";
import { createCardFold } from "../../adapters/acp/card.ts";
import { AgentFailure } from "../../adapters/acp/failure.ts";
import { replayedAfter, wholeTurns } from "../../adapters/acp/history.ts";
import { asRecord, asText } from "../../adapters/acp/loose.ts";
import { createTranscript } from "../../adapters/acp/transcript.ts";
import type { StoredEntry } from "../../adapters/acp/transcript-reader.ts";
import { messageOf, toParleyError } from "../../errors.ts";
import type { Services } from "../../services.ts";
import { transcripts } from "../../store/schema/team.ts";
import { messagesIn } from "./prompt-messages.ts";
import { createRecorder, type Imported, type PastSession, type PastTurn } from "./recorder.ts";

export interface HistoryCounts {
  threads: number;
  turns: number;
  /** Sessions that had nothing new. */
  unchanged: number;
  skipped: number;
  /** Why, for the first of them. */
  problems: { name: string; reason: string }[];
}

/** One write takes no more than this, so that the bus stays quick. */
const SLICE = { turns: 50, characters: 500_000 };
const LISTED_PROBLEMS = 100;
const CUT_OFF = "This turn was cut off before it ended.";

function endingOf(payload: unknown): Pick<PastTurn, "status" | "error"> {
  const { stopReason, error } = asRecord(payload);
  if (stopReason === "error" || stopReason === "interrupted")
    return { status: "failed", error: asText(error) ?? CUT_OFF };
  return { status: stopReason === "cancelled" ? "cancelled" : "completed", error: null };
}

/** One run of an import, whatever its source. Each slice is committed with how far it got, so a run can be repeated. */
export function createImporter(services: Services, signal: AbortSignal) {
  const { store, bus, team, home } = services;
  const recorder = createRecorder(services);
  const counts: HistoryCounts = { threads: 0, turns: 0, unchanged: 0, skipped: 0, problems: [] };

  function skip(name: string, reason: string): void {
    if (counts.skipped++ < LISTED_PROBLEMS) counts.problems.push({ name, reason: bus.secrets.mask(reason) });
  }

  /** Why more turns cannot be added to an imported thread, if they cannot. */
  function obstacle({ threadKey, seatId }: Imported): string | undefined {
    const thread = bus.threads.findByKey(threadKey);
    if (thread?.deletedAt !== null) return "Its thread was deleted.";
    const seat = team.seats.find(seatId);
    // Only turns taken here are counted for a seat.
    const hasGoneOn = !seat || seat.turns > 0 || seat.seenSeq !== thread.lastSeq;
    return hasGoneOn ? `Its thread ${thread.id} has gone on in Parley, so later turns are left out.` : undefined;
  }

  /** The turns of a session, as they are copied into a transcript of Parley's own. With a `refusal`, a new turn throws it. */
  async function* pastTurns(
    session: PastSession,
    own: Imported | undefined,
    entries: AsyncIterable<StoredEntry>,
    refusal: string | undefined,
  ): AsyncGenerator<PastTurn> {
    const { adapter: agent, sessionId: session_id, cwd, startedAt, updatedAt, ancestors } = session;
    let fault: unknown;
    const transcript = createTranscript({
      root: home.transcripts,
      header: { agent, session_id, cwd, started_at_ms: startedAt ?? undefined, continues_from: ancestors[0] },
      file: own?.file,
      warn(_, cause) {
        fault = cause;
      },
    });
    const isReplay = startedAt === null;
    const fallbackTime = startedAt ?? updatedAt ?? Date.now();
    let turn = { fold: createCardFold(), prompt: [] as unknown, startedAt: 0, place: null as PastTurn["place"] | null };
    let formerSeq = 0;
    const reached = { position: 0, progress: 0 };
    for await (const entry of isReplay ? replayedAfter(entries, own, reached) : entries) {
      signal.throwIfAborted();
      const time = (!isReplay && entry.t) || fallbackTime;
      if (entry.k === "prompt") {
        if (refusal) throw new Error(refusal);
        turn = { fold: createCardFold(), prompt: entry.p, startedAt: time, place: transcript.beginTurn(entry.p, time) };
        continue;
      }
      transcript.add(entry, time);
      const { fold, place } = turn;
      fold.apply(entry);
      if (fault || !place) throw toParleyError(fault);
      if (entry.k !== "turn_end") continue;
      // A retry sends the same messages again.
      const all = await messagesIn(turn.prompt, bus.attachments);
      const asked = all.filter((message) => (message.formerSeq ?? Number.POSITIVE_INFINITY) > formerSeq);
      formerSeq = Math.max(formerSeq, all.at(-1)?.formerSeq ?? 0);
      yield {
        ...endingOf(entry.p),
        asked,
        answer: fold.text(),
        toolCalls: fold.toolCalls(),
        usage: fold.card.usage,
        place,
        startedAt: turn.startedAt,
        endedAt: Math.max(time, turn.startedAt),
        // One byte into its last line: the reader skips the rest of that line as a torn one.
        reached: isReplay ? { ...reached } : { position: entry.offset + 1, progress: 0 },
      };
    }
  }

  async function copy(
    session: PastSession,
    own: Imported | undefined,
    earlier: Imported | undefined,
    entries: AsyncIterable<StoredEntry>,
  ): Promise<void> {
    let row = own;
    let slice: PastTurn[] = [];
    let characters = 0;
    async function commit(): Promise<void> {
      if (!slice.length) return;
      const before = row ?? earlier;
      row = await store.write(() => recorder.record(session, before, !!row, slice));
      counts.threads += before ? 0 : 1;
      counts.turns += slice.length;
      slice = [];
      characters = 0;
      bus.index.catchUpSoon();
    }
    const target = own ?? earlier;
    for await (const turn of pastTurns(session, own, entries, target && obstacle(target))) {
      slice.push(turn);
      characters += turn.asked.reduce((sum, { content }) => sum + content.length, turn.answer.length);
      if (slice.length >= SLICE.turns || characters >= SLICE.characters) await commit();
    }
    await commit();
    if (row === own) counts.unchanged += own ? 1 : 0;
    const whole = row;
    if (whole && session.updatedAt) await store.write(() => recorder.markWhole(whole, session.updatedAt));
  }

  return {
    counts,
    skip,

    /** Whether one of this bus's threads has this file, by its path within the folder of all transcripts. */
    holds: (file: string): boolean => !!store.db.select().from(transcripts).where(eq(transcripts.file, file)).get(),
    wasImported: ({ adapter, sessionId }: PastSession): boolean => recorder.imported(adapter, sessionId).length > 0,

    /** Imports what is new in a session. `read` is given the byte offset to read a transcript from. */
    async add(name: string, session: PastSession, read: (from: number) => AsyncIterable<StoredEntry>): Promise<void> {
      const rows = recorder.imported(session.adapter, session.sessionId);
      const own = rows.find(({ startedAt }) => startedAt === session.startedAt);
      const cameAnotherWay = !own && rows.some(({ startedAt }) => startedAt === null || session.startedAt === null);
      if (cameAnotherWay || (session.updatedAt && own?.updatedAt === session.updatedAt)) {
        counts.unchanged++;
        return;
      }
      const [earlier] = session.ancestors.flatMap((id) => recorder.imported(session.adapter, id));
      try {
        await copy(session, own, earlier, wholeTurns(read(session.startedAt === null ? 0 : (own?.position ?? 0))));
      } catch (error) {
        signal.throwIfAborted();
        if (toParleyError(error).code === "STORAGE_FAILED") throw error;
        skip(name, error instanceof AgentFailure ? error.summary : messageOf(error));
      }
    },
  };
}
