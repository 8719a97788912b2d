import { eq } from "drizzle-orm";
import { meta } from "../store/schema/bus.ts";
import type { Context, Message } from "./context.ts";
import { indexText } from "./search-text.ts";

type Indexed = Pick<Message, "key" | "threadKey" | "seq" | "content">;

/** An index row is numbered by thread and seq, so that one thread is one range of rows. */
export const THREAD_SPAN = 2 ** 29;
export const rowOf = (threadKey: number, seq: number): number => threadKey * THREAD_SPAN + seq;

const DEFAULT_AUTOMERGE = 4;
const MERGE_PAGES = 16;
const DELAY_MS = 200;
const SLICE_MESSAGES = 400;
const SLICE_BYTES = 192 * 1024;

export type SearchIndex = ReturnType<typeof createSearchIndex>;

/**
 * Keeps the full-text index. It follows the messages in batches, which costs a fraction of indexing in each
 * post's own commit, and a search first lets it catch up, so nobody sees the lag.
 */
export function createSearchIndex({ store, events, log }: Context) {
  const { db, sqlite } = store;
  const put = sqlite.query("insert or replace into messages_fts (rowid, body) values (?, ?)");
  const drop = sqlite.query("delete from messages_fts where rowid between ? and ?");
  const sizes = sqlite.query<{ key: number; bytes: number }, [number]>(
    `select key, octet_length(content) as bytes from messages where key > ? order by key limit ${SLICE_MESSAGES}`,
  );
  // In the order of their rows, since FTS5 starts a new segment whenever a row number goes down.
  const texts = sqlite.query<Indexed, [number, number]>(
    "select key, thread_key as threadKey, seq, content from messages where key > ? and key <= ? order by +thread_key, seq",
  );
  const newest = sqlite.query<{ key: number | null }, []>("select max(key) as key from messages");
  const mark = db.select().from(meta).where(eq(meta.name, "indexed_key")).prepare();
  const indexedKey = (): number => Number(mark.get()?.value ?? 0);
  let timer: Timer | undefined;
  let closed = false;

  const add = ({ threadKey, seq, content }: Indexed): void => void put.run(rowOf(threadKey, seq), indexText(content));

  const command = (name: string, value: number): void =>
    void sqlite.query("insert into messages_fts (messages_fts, rank) values (?, ?)").run(name, value);

  /** Whether there was anything to merge, which FTS5 only shows by changing more than one row. */
  function mergeSlice(): boolean {
    const changes = sqlite.query<{ total: number }, []>("select total_changes() as total");
    const before = changes.get()?.total ?? 0;
    command("merge", MERGE_PAGES);
    return (changes.get()?.total ?? 0) - before > 1;
  }

  function indexSlice(): void {
    const from = indexedKey();
    let [to, bytes] = [from, 0];
    for (const size of sizes.all(from)) {
      if (bytes > SLICE_BYTES) break;
      [to, bytes] = [size.key, bytes + size.bytes];
    }
    for (const message of texts.all(from, to)) add(message);
    const row = { name: "indexed_key", value: String(to) };
    db.insert(meta).values(row).onConflictDoUpdate({ target: meta.name, set: row }).run();
  }

  /** Resolves when everything that is stored now can be found. */
  async function catchUp(): Promise<void> {
    const goal = newest.get()?.key ?? 0;
    while (!closed && indexedKey() < Math.min(goal, newest.get()?.key ?? 0)) await store.write(indexSlice);
  }

  function catchUpSoon(): void {
    timer ??= setTimeout(async () => {
      try {
        await catchUp();
        timer = undefined;
        if (!closed && indexedKey() < (newest.get()?.key ?? 0)) catchUpSoon();
      } catch (error) {
        timer = undefined;
        if (!closed) log.warn("The search index is behind", error);
      }
    }, DELAY_MS).unref();
  }

  events.on("msg.new", catchUpSoon);
  catchUpSoon();

  return {
    catchUp,
    catchUpSoon,
    /** Inside a write. */
    replace: (message: Indexed): void => void (message.key <= indexedKey() && add(message)),
    /** Inside a write. FTS5 would merge pages for each row removed, a second's work in a large index; `compact` does that. */
    remove(threadKey: number, fromSeq: number, toSeq: number): void {
      command("automerge", 0);
      drop.run(rowOf(threadKey, fromSeq), rowOf(threadKey, toSeq));
      command("automerge", DEFAULT_AUTOMERGE);
    },
    /** Frees the room of removed rows, a few pages at a time. */
    async compact(): Promise<void> {
      try {
        for (let more = true; more && !closed; ) more = await store.write(mergeSlice);
      } catch (error) {
        if (!closed) log.warn("The search index could not be compacted", error);
      }
    },
    close(): void {
      closed = true;
      clearTimeout(timer);
    },
  };
}
