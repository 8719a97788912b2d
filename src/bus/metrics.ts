import { and, count, gt, gte, isNotNull, isNull, sql, sum } from "drizzle-orm";
import { iso } from "../ids.ts";
import { agents, messages, STOP_REASONS, threads } from "../store/schema/bus.ts";
import { VERSION } from "../version.ts";
import type { Context } from "./context.ts";
import type { Presence } from "./presence.ts";

export type Metrics = Awaited<ReturnType<ReturnType<typeof createMetrics>>>;

export function createMetrics({ store: { db, scan } }: Context, presence: Presence) {
  const startedAt = Date.now();
  const minutesAgo = (minutes: number): number => Date.now() - minutes * 60_000;
  const since = (parameter: number): string => `(select count(*) from messages where created_at >= ?${parameter})`;
  const rates = `select ${since(1)} as last_1m, ${since(2)} as last_5m, ${since(3)} as last_15m`;

  /** The mean time between messages, in the threads that were active lately. */
  function meanGap(): number | null {
    const first = sql`(select created_at from messages where thread_key = threads.key and seq = 1)`;
    const gap = sql<number | null>`round(1.0 * sum(${threads.updatedAt} - ${first}) / sum(${threads.lastSeq} - 1), 1)`;
    return (
      db
        .select({ gap })
        .from(threads)
        .where(and(gt(threads.lastSeq, 1), gte(threads.updatedAt, minutesAgo(15))))
        .get()?.gap ?? null
    );
  }

  return async () => {
    const [rate] = await scan<Record<"last_1m" | "last_5m" | "last_15m", number>>(rates, [1, 5, 15].map(minutesAgo));
    const states = db
      .select({ status: threads.status, threads: count(), messages: sum(threads.lastSeq).mapWith(Number) })
      .from(threads)
      .where(isNull(threads.deletedAt))
      .groupBy(threads.status)
      .all();
    const stops = db
      .select({ reason: messages.stopReason, posts: count() })
      .from(messages)
      .where(isNotNull(messages.stopReason))
      .groupBy(messages.stopReason)
      .all();
    return {
      version: VERSION,
      uptime_seconds: (Date.now() - startedAt) / 1000,
      started_at: iso(startedAt),
      threads: {
        total: states.reduce((total, state) => total + state.threads, 0),
        by_status: Object.fromEntries(states.map((state) => [state.status, state.threads])),
      },
      messages: {
        total: states.reduce((total, state) => total + state.messages, 0),
        rate,
        avg_latency_ms: meanGap(),
        stop_reasons: Object.fromEntries(
          STOP_REASONS.map((reason) => [reason, stops.find((stop) => stop.reason === reason)?.posts ?? 0]),
        ),
      },
      agents: {
        total: db.select({ total: count() }).from(agents).get()?.total ?? 0,
        online: presence.onlineIds().length,
      },
    };
  };
}
