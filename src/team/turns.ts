import { and, asc, desc, eq, gt, inArray, isNull, lt, type SQL, sql } from "drizzle-orm";
import * as v from "valibot";
import type { Usage } from "../adapters/acp/card-types.ts";
import type { Thread } from "../bus/context.ts";
import { ThreadRef } from "../bus/lifecycle.ts";
import { ParleyError } from "../errors.ts";
import { iso, newId } from "../ids.ts";
import { described, text, whole } from "../input.ts";
import { transcripts, turns } from "../store/schema/team.ts";
import type { Seat, TeamOptions, Turn } from "./context.ts";
import type { TurnView } from "./views.ts";

const PAGE = 1000;

export const TurnQuery = v.object({
  ...ThreadRef.entries,
  ids: v.optional(described(text(16_000), "Only these turns, separated by commas")),
  status: v.optional(v.picklist(turns.status.enumValues)),
  before: v.optional(described(v.string(), "The turns before the one with this id")),
  after: v.optional(described(v.string(), "The turns after the one with this id; without it, the newest")),
  limit: v.optional(whole(1, PAGE)),
});

export const turnView = (turn: Turn, thread: Pick<Thread, "id">): TurnView => ({
  id: turn.id,
  thread_id: thread.id,
  seat_id: turn.seatId,
  handle: turn.handle,
  status: turn.status,
  error: turn.error,
  error_kind: turn.errorKind,
  ignored_lines: turn.ignoredLines,
  tool_calls: turn.toolCalls,
  message_seq: turn.messageSeq,
  lowered: turn.lowered,
  usage: turn.usage as Usage | null,
  started_at: iso(turn.startedAt),
  ended_at: iso(turn.endedAt),
});

export type Turns = ReturnType<typeof createTurns>;

/** The turn records. */
export function createTurns({ store: { db } }: TeamOptions) {
  const at = sql.placeholder;
  const isRunning = isNull(turns.endedAt);
  const ofSeat = eq(turns.seatId, at("seat"));
  const byId = db
    .select()
    .from(turns)
    .where(eq(turns.id, at("id")))
    .prepare();
  const runningOf = db.select().from(turns).where(and(ofSeat, isRunning)).prepare();
  const lastOf = db.select().from(turns).where(ofSeat).orderBy(desc(turns.key)).limit(1).prepare();

  const previous = db
    .select()
    .from(turns)
    .where(and(ofSeat, lt(turns.key, at("key"))))
    .orderBy(desc(turns.key))
    .limit(1)
    .prepare();
  const allRunning = db.select().from(turns).where(isRunning).prepare();
  const running = (): Turn[] => allRunning.all();

  function get(id: string): Turn {
    const turn = byId.get({ id });
    if (!turn) throw new ParleyError("NOT_FOUND", `No turn has the id ${id}.`);
    return turn;
  }

  function keepTranscript({ place, threadKey }: Turn): void {
    if (!place) return;
    db.insert(transcripts)
      .values({ file: place.file, threadKey })
      .onConflictDoUpdate({ target: transcripts.file, set: { threadKey } })
      .run();
  }

  return {
    get,
    find: (id: string): Turn | undefined => byId.get({ id }),
    runningOf: (seatId: string): Turn | undefined => runningOf.get({ seat: seatId }),
    lastOf: (seatId: string): Turn | undefined => lastOf.get({ seat: seatId }),
    running,

    /** Oldest first. */
    list(thread: Thread, { ids, status, before, after, limit = PAGE }: v.InferOutput<typeof TurnQuery>): TurnView[] {
      const only = ids?.split(/\s*,\s*/) ?? (status === "running" ? running().map(({ id }) => id) : undefined);
      const wanted = and(
        // "+" keeps SQLite from walking all of the thread's turns to find a few.
        only ? and(inArray(turns.id, only), sql`+${turns.threadKey} = ${thread.key}`) : eq(turns.threadKey, thread.key),
        status && eq(turns.status, status),
        before ? lt(turns.key, get(before).key) : undefined,
        after ? gt(turns.key, get(after).key) : undefined,
      );
      const order = after ? turns.key : desc(turns.key);
      const page = db.select().from(turns).where(wanted).orderBy(order).limit(limit).all();
      return (after ? page : page.reverse()).map((turn) => turnView(turn, thread));
    },

    /** The seat's turn before this one. */
    before: ({ seatId, key }: Turn): Turn | undefined => previous.get({ seat: seatId, key }),

    /** The turns on either side of this one in its transcript. */
    neighbours(turn: Turn): { before?: Turn; after?: Turn } {
      const inFile = and(eq(turns.seatId, turn.seatId), sql`${turns.place} ->> 'file' = ${turn.place?.file}`);
      const nearest = (side: SQL, order: SQL): Turn | undefined =>
        db.select().from(turns).where(and(inFile, side)).orderBy(order).limit(1).get();
      return {
        before: nearest(lt(turns.key, turn.key), desc(turns.key)),
        after: nearest(gt(turns.key, turn.key), asc(turns.key)),
      };
    },

    /** Inside a write. */
    forgetTranscripts(seat: Seat): void {
      db.update(turns).set({ place: null, stderr: null }).where(eq(turns.seatId, seat.id)).run();
    },

    /** Inside a write. */
    insert(seat: Seat, columns: Partial<Turn>): Turn {
      const { threadKey, handle } = seat;
      const start = { id: newId(), status: "running" as const, wokenBy: [], upTo: 0, startedAt: Date.now() };
      const turn = db
        .insert(turns)
        .values({ ...start, threadKey, seatId: seat.id, handle, ...columns })
        .returning()
        .get();
      keepTranscript(turn);
      return turn;
    },

    /** Inside a write. */
    update(id: string, changes: Partial<Turn>): Turn {
      const turn = db.update(turns).set(changes).where(eq(turns.id, id)).returning().get();
      if (changes.place) keepTranscript(turn);
      return turn;
    },
  };
}
