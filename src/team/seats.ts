import { and, eq, isNull, sql } from "drizzle-orm";
import { ParleyError } from "../errors.ts";
import { seats } from "../store/schema/team.ts";
import type { Seat, TeamOptions } from "./context.ts";
import type { SeatView } from "./views.ts";

export type Reported = Pick<SeatView, "options" | "commands" | "usage">;

export const reportedBy = (seat: Seat): Reported =>
  (seat.reported as Reported | null) ?? { options: [], commands: [], usage: null };

export type Seats = ReturnType<typeof createSeats>;

/** The seat records. A removed seat keeps its row, since its turns and its spending stay in the thread. */
export function createSeats({ store }: TeamOptions) {
  const { db } = store;
  const inThread = eq(seats.threadKey, sql.placeholder("thread"));
  const present = and(inThread, isNull(seats.removedAt));
  const byId = db
    .select()
    .from(seats)
    .where(eq(seats.id, sql.placeholder("id")))
    .prepare();
  const anyPresent = db.select({ key: seats.key }).from(seats).where(present).limit(1).prepare();
  const allPresent = db.select().from(seats).where(present).orderBy(seats.key).prepare();
  const ever = db.select().from(seats).where(inThread).prepare();
  /** The threads that have ever had a seat, so that a post in any other costs no query. */
  const seated = new Set(
    db
      .selectDistinct({ key: seats.threadKey })
      .from(seats)
      .all()
      .map(({ key }) => key),
  );
  const listeners: ((seatId: string) => void)[] = [];

  function find(id: string): Seat | undefined {
    const seat = byId.get({ id });
    return seat?.removedAt === null ? seat : undefined;
  }

  function changed(id: string): void {
    store.afterCommit(() => {
      for (const listener of listeners) listener(id);
    });
  }

  return {
    find,
    findEvenRemoved: (id: string): Seat | undefined => byId.get({ id }),
    anyIn: (threadKey: number): boolean => seated.has(threadKey) && anyPresent.get({ thread: threadKey }) !== undefined,
    in: (threadKey: number): Seat[] => allPresent.all({ thread: threadKey }),
    everIn: (threadKey: number): Seat[] => ever.all({ thread: threadKey }),
    ofAdapter: (adapter: string): Seat[] => db.select().from(seats).where(eq(seats.adapter, adapter)).all(),

    get(id: string): Seat {
      const seat = find(id);
      if (!seat) throw new ParleyError("NOT_FOUND", `No seat has the id ${id}.`);
      return seat;
    },

    /** Inside a write. */
    insert(row: typeof seats.$inferInsert): Seat {
      seated.add(row.threadKey);
      changed(row.id);
      return db.insert(seats).values(row).returning().get();
    },

    /** Inside a write. */
    update(id: string, changes: Partial<Seat>): void {
      if (Object.values(changes).every((value) => value === undefined)) return;
      db.update(seats).set(changes).where(eq(seats.id, id)).run();
      changed(id);
    },

    /** Says that what a seat shows has changed. */
    changed,
    onChange: (listener: (seatId: string) => void): void => void listeners.push(listener),
  };
}
