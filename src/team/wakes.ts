import { and, eq, exists, gte, inArray, lte, sql } from "drizzle-orm";
import { messages } from "../store/schema/bus.ts";
import { debts, wakes } from "../store/schema/team.ts";
import type { Seat, TeamOptions } from "./context.ts";
import type { Seats } from "./seats.ts";

export type Wake = typeof wakes.$inferSelect;
export type Wakes = ReturnType<typeof createWakes>;

/** The turns that seats have yet to take, and the answers that they owe. Changes are made inside a write. */
export function createWakes({ store: { db } }: TeamOptions, seats: Seats) {
  const at = sql.placeholder;
  const ofSeat = eq(wakes.seatId, at("seat"));
  const due = and(ofSeat, lte(wakes.seq, at("upTo")));
  const insert = db
    .insert(wakes)
    .values({ seatId: at("seat"), seq: at("seq"), lowered: at("lowered") })
    .onConflictDoUpdate({ target: [wakes.seatId, wakes.seq], set: { lowered: sql`max(lowered, excluded.lowered)` } })
    .prepare();
  const first = db.select().from(wakes).where(ofSeat).orderBy(wakes.seq).limit(1).prepare();
  const take = db.delete(wakes).where(due).returning().prepare();
  const slashed = db
    .select({ seq: wakes.seq })
    .from(wakes)
    .innerJoin(messages, and(eq(messages.threadKey, at("thread")), eq(messages.seq, wakes.seq)))
    .where(and(ofSeat, eq(messages.authorKind, "operator"), sql`instr(substr(${messages.content}, 1, 400), '/')`))
    .orderBy(wakes.seq)
    .prepare();
  const owe = db
    .insert(debts)
    .values({ seatId: at("seat"), creditorId: at("creditor"), seq: at("seq") })
    .onConflictDoNothing()
    .prepare();
  const owedBy = and(eq(debts.seatId, at("seat")), lte(debts.seq, at("upTo")));
  const creditors = db.selectDistinct({ id: debts.creditorId }).from(debts).where(owedBy).prepare();
  const forgive = db.delete(debts).where(owedBy).prepare();
  const debtors = db
    .selectDistinct({ id: debts.seatId })
    .from(debts)
    .where(and(eq(debts.creditorId, at("seat")), gte(debts.seq, at("from"))))
    .prepare();

  function add(seat: Seat, seq: number, lowered: boolean, creditorIds: string[] = []): void {
    if (seat.stopped || seat.removedAt !== null) return;
    insert.run({ seat: seat.id, seq, lowered });
    for (const creditor of creditorIds) owe.run({ seat: seat.id, creditor, seq });
    seats.changed(seat.id);
  }

  const creditorsOf = (seat: Seat, upTo: number): string[] =>
    creditors.all({ seat: seat.id, upTo }).map(({ id }) => id);

  return {
    /** Wakes a seat that is not stopped. It then owes an answer to each of `creditorIds`. */
    add,
    anyFor: (seatId: string): boolean => first.get({ seat: seatId }) !== undefined,
    firstFor: (seatId: string): Wake | undefined => first.get({ seat: seatId }),

    /** The seqs of the operator's messages among a seat's wakes that might be slash commands. */
    withSlash: (seat: Seat): number[] => slashed.all({ seat: seat.id, thread: seat.threadKey }).map(({ seq }) => seq),

    take: (seat: Seat, upTo = Number.MAX_SAFE_INTEGER): Wake[] =>
      take.all({ seat: seat.id, upTo }).sort((a, b) => a.seq - b.seq),

    drop: (seat: Seat, seqs: number[]): void =>
      void db
        .delete(wakes)
        .where(and(eq(wakes.seatId, seat.id), inArray(wakes.seq, seqs)))
        .run(),

    /** Drops the wake for the message that carries the answer to a question. */
    dropAnswer(seat: Seat, questionId: string): void {
      const answer = db
        .select({ seq: messages.seq })
        .from(messages)
        .where(
          and(
            eq(messages.threadKey, seat.threadKey),
            eq(messages.seq, wakes.seq),
            eq(messages.authorKind, "system"),
            sql`${messages.metadata} ->> 'question_id' = ${questionId}`,
          ),
        );
      db.delete(wakes)
        .where(and(eq(wakes.seatId, seat.id), exists(answer)))
        .run();
    },

    seatIds: (): string[] =>
      db
        .selectDistinct({ id: wakes.seatId })
        .from(wakes)
        .all()
        .map(({ id }) => id),

    creditorsOf,

    /** The seats that owe `seat` an answer for its messages from the seq `from` on. */
    debtorsOf: (seat: Seat, from = 0): string[] => debtors.all({ seat: seat.id, from }).map(({ id }) => id),

    /** Wakes those who addressed `seat` in messages up to `upTo`, with the message `seq` as their answer. */
    answer(seat: Seat, upTo: number, seq: number, lowered: boolean): string[] {
      const ids = creditorsOf(seat, upTo);
      forgive.run({ seat: seat.id, upTo });
      for (const creditor of ids.flatMap((id) => seats.find(id) ?? [])) add(creditor, seq, lowered);
      return ids;
    },
  };
}
