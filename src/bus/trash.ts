import { and, eq, gt, inArray, lt } from "drizzle-orm";
import { ParleyError } from "../errors.ts";
import { messages, threads as threadTable, uploads } from "../store/schema/bus.ts";
import type { Attachments } from "./attachments.ts";
import type { Context, Thread } from "./context.ts";
import type { SearchIndex } from "./search-index.ts";
import type { Threads } from "./threads.ts";

const KEPT_MS = 30 * 24 * 3_600_000;
/** Messages deleted in one commit, so that purging a long thread delays nobody. */
const SLICE = 500;

declare module "./events.ts" {
  interface EventMap {
    "thread.purged": { thread_id: string };
  }
}

export type Trash = ReturnType<typeof createTrash>;

/** A thread goes to the trash, comes back and is purged together with its child threads. */
export function createTrash(
  { store, events }: Context,
  threads: Threads,
  index: SearchIndex,
  attachments: Attachments,
) {
  const { db } = store;
  const family = (thread: Thread): Thread[] => [thread, ...threads.children(thread).flatMap(family)];

  function trashed(id: string): Thread {
    const thread = threads.find(id);
    if (!thread) throw new ParleyError("THREAD_NOT_FOUND", "Thread not found in the trash.");
    if (thread.deletedAt === null) throw new ParleyError("CONFLICT", "This thread is not in the trash.");
    return thread;
  }

  async function erase({ id, key, lastSeq }: Thread): Promise<void> {
    for (let upTo = lastSeq; upTo > 0; upTo -= SLICE) {
      await store.write(() => {
        const after = Math.max(0, upTo - SLICE);
        index.remove(key, after + 1, upTo);
        db.delete(messages)
          .where(and(eq(messages.threadKey, key), gt(messages.seq, after)))
          .run();
      });
    }
    const unused = await store.write(() => {
      const files = db
        .delete(uploads)
        .where(eq(uploads.threadKey, key))
        .returning()
        .all()
        .map(({ file }) => file);
      db.delete(threadTable).where(eq(threadTable.key, key)).run();
      events.emit("thread.purged", { thread_id: id });
      return files.filter((file) => !db.select().from(uploads).where(eq(uploads.file, file)).get());
    });
    await Promise.all(unused.map(attachments.remove));
  }

  async function purge(id: string): Promise<void> {
    // The date 0 marks a purge that has begun: it cannot be restored, and is finished after a crash.
    const doomed = await store.write(() => {
      const all = family(trashed(id)).filter(({ deletedAt }) => deletedAt !== null);
      db.update(threadTable)
        .set({ deletedAt: 0 })
        .where(
          inArray(
            threadTable.key,
            all.map(({ key }) => key),
          ),
        )
        .run();
      return all;
    });
    for (const thread of doomed.reverse()) await erase(thread);
    void index.compact();
  }

  return {
    purge,

    put: (id: string): Promise<void> =>
      store.write(() => {
        const deletedAt = Date.now();
        for (const thread of family(threads.get(id))) {
          if (thread.deletedAt === null) threads.update(thread, { deletedAt }, "thread.deleted");
        }
      }),

    restore: (id: string): Promise<Thread> =>
      store.write(() => {
        const root = trashed(id);
        if (root.deletedAt === 0)
          throw new ParleyError("CONFLICT", "This thread is being purged and cannot be restored.");
        for (const thread of family(root)) {
          if (thread.deletedAt === root.deletedAt) threads.update(thread, { deletedAt: null }, "thread.restored");
        }
        return threads.get(id);
      }),

    async purgeExpired(): Promise<void> {
      const expired = db
        .select({ id: threadTable.id })
        .from(threadTable)
        .where(lt(threadTable.deletedAt, Date.now() - KEPT_MS))
        .all();
      for (const { id } of expired) if (threads.find(id)?.deletedAt != null) await purge(id);
    },
  };
}
