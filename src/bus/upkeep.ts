import { and, lt } from "drizzle-orm";
import { threads as threadTable } from "../store/schema/bus.ts";
import type { Context } from "./context.ts";
import type { Lifecycle } from "./lifecycle.ts";
import type { Presence } from "./presence.ts";
import { IS_OPEN } from "./threads.ts";
import type { Trash } from "./trash.ts";

declare module "./events.ts" {
  interface EventMap {
    "thread.timeout": { thread_id: string; timeout_minutes: number };
  }
}

const MINUTE = 60_000;

/** Closes idle threads, if that is switched on, and empties the trash of what has expired. Returns how to stop. */
export function startUpkeep(
  { store, config, events, log }: Context,
  lifecycle: Lifecycle,
  trash: Trash,
  presence: Presence,
): () => void {
  let timer: Timer | undefined;
  let stopped = false;
  let purgedAt = 0;

  function closeIdle(): void {
    const idle = and(IS_OPEN, lt(threadTable.updatedAt, Date.now() - config.threadTimeout * MINUTE));
    for (const thread of store.db.select().from(threadTable).where(idle).limit(200).all()) {
      if (presence.anyWorking(thread.id)) continue;
      lifecycle.move(thread, "closed");
      events.emit("thread.timeout", { thread_id: thread.id, timeout_minutes: config.threadTimeout });
    }
  }

  async function run(): Promise<void> {
    try {
      if (config.threadTimeout) await store.write(closeIdle);
      if (Date.now() - purgedAt > 60 * MINUTE) {
        purgedAt = Date.now();
        await trash.purgeExpired();
      }
    } catch (error) {
      if (!stopped) log.error("Upkeep failed", error);
    }
    if (!stopped) timer = setTimeout(run, Math.min(MINUTE, ((config.threadTimeout || 4) * MINUTE) / 4)).unref();
  }

  timer = setTimeout(run, 250).unref();
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}
