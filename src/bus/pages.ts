import { and, asc, between, desc, eq, type SQL, sql } from "drizzle-orm";
import { cutToBytes, LIMITS } from "../limits.ts";
import { rowReader } from "../store/rows.ts";
import { messages } from "../store/schema/bus.ts";
import type { Context, Message, Thread } from "./context.ts";
import { messageId } from "./message-view.ts";

export interface PageQuery {
  /** Read on from this seq. Without it, the page is the newest one. */
  after?: number;
  /** Only messages before this seq. */
  before?: number;
  limit?: number;
  /** The text that the page may hold. The default is an agent's limit, which also cuts a longer message. */
  bytes?: number;
  /** Leave out this agent's own messages. */
  except?: string;
  priority?: Message["priority"];
  /** Include `human_only` messages. */
  forOperator?: boolean;
}

export interface Page {
  /** Oldest first. */
  messages: Message[];
  /** A limit ended the page: there are later messages, or earlier ones for the newest page. */
  hasMore: boolean;
  /** Everything up to this seq has been delivered or is not for this reader. */
  upTo: number;
}

export type Pages = ReturnType<typeof createPages>;

/** Images cost an agent far more than their names do. */
const IMAGES_PER_REPLY = 10;
/** Room for the note that ends a cut message. */
const NOTE_BYTES = 120;

/** As much of a text as fits in one reply from `offset` on, and where the rest starts. */
export function slice(content: string, offset: number): { text: string; next?: number } {
  const text = cutToBytes(content.slice(offset), LIMITS.replyBytes - NOTE_BYTES);
  return offset + text.length < content.length ? { text, next: offset + text.length } : { text };
}

function cut(thread: Thread, message: Message): Message {
  const { text, next } = slice(message.content, 0);
  return {
    ...message,
    content: `${text}\n[cut: msg_get with message_id ${messageId(thread, message.seq)} and offset ${next} has the rest]`,
  };
}

function prepareQueries(db: Context["store"]["db"], ofPriority: SQL | undefined) {
  const at = sql.placeholder;
  const wanted = and(
    eq(messages.threadKey, at("thread")),
    between(messages.seq, at("from"), at("to")),
    sql`(${at("forOperator")} or not ${messages.humanOnly})`,
    sql`(${at("except")} is null or ${messages.authorId} is not ${at("except")})`,
    ofPriority,
  );
  const sizesBy = (order: SQL) =>
    db
      .select({
        seq: messages.seq,
        bytes: sql`octet_length(${messages.content}) + coalesce(octet_length(${messages.metadata}), 0)`,
        images: sql`coalesce(json_array_length(${messages.metadata}, '$.attachments'), 0)`,
        imageBytes: sql`iif(${messages.metadata} is null, 0, (select total(value ->> 'size') from json_each(${messages.metadata}, '$.attachments')))`,
      })
      .from(messages)
      .where(wanted)
      .orderBy(order)
      .limit(at("limit"))
      .prepare();
  return {
    forwards: sizesBy(asc(messages.seq)),
    backwards: sizesBy(desc(messages.seq)),
    rows: db.select().from(messages).where(wanted).orderBy(messages.seq).prepare(),
  };
}

export function createPages({ store: { db } }: Context) {
  const toMessage = rowReader(messages);
  const ofAnyPriority = prepareQueries(db, undefined);
  // Spelling out the index's own condition lets SQLite use it for the rare priorities.
  const queriesFor = (priority: PageQuery["priority"]) =>
    priority
      ? prepareQueries(
          db,
          and(
            eq(messages.priority, priority),
            priority === "normal" ? undefined : sql`${messages.priority} <> 'normal'`,
          ),
        )
      : ofAnyPriority;

  /** Sizes are read first, so a page of huge messages loads only those that fit. */
  function read(thread: Thread, query: PageQuery): Page {
    const { after, limit = LIMITS.replyMessages, bytes = LIMITS.replyBytes } = query;
    const forAgent = query.bytes === undefined;
    const range = {
      thread: thread.key,
      from: (after ?? 0) + 1,
      to: Math.min(thread.lastSeq, (query.before ?? Number.POSITIVE_INFINITY) - 1),
      forOperator: Number(query.forOperator ?? false),
      except: query.except ?? null,
      limit: limit + 1,
    };
    if (range.from > range.to) return { messages: [], hasMore: false, upTo: range.to };
    const { forwards, backwards, rows } = queriesFor(query.priority);
    let hasMore = false;
    // A single message always makes a page, which is what a waiter usually gets.
    if (range.from < range.to) {
      const sizes = (after === undefined ? backwards : forwards).values(range) as [
        seq: number,
        bytes: number,
        images: number,
        imageBytes: number,
      ][];
      let [usedBytes, usedImages, usedImageBytes] = [0, 0, 0];
      const over = sizes.findIndex(([, size, images, imageBytes], count) => {
        usedBytes += size;
        usedImages += images;
        usedImageBytes += imageBytes;
        const isHeavy = usedImages > IMAGES_PER_REPLY || usedImageBytes > LIMITS.attachmentBytes;
        return count > 0 && (count === limit || usedBytes > bytes || (forAgent && isHeavy));
      });
      const edge = sizes[over - 1]?.[0];
      if (edge) range[after === undefined ? "from" : "to"] = edge;
      hasMore = edge !== undefined;
      if (!sizes.length) return { messages: [], hasMore, upTo: range.to };
    }
    const isLong = ({ content }: Message): boolean =>
      forAgent && content.length * 3 > bytes && Buffer.byteLength(content) > bytes;
    return {
      messages: rows
        .values(range)
        .map(toMessage)
        .map((message) => (isLong(message) ? cut(thread, message) : message)),
      hasMore,
      upTo: range.to,
    };
  }

  return {
    read,

    /** The whole thread, a page at a time, letting other work run in between. */
    async *all(thread: Thread, forOperator: boolean): AsyncGenerator<Message[]> {
      for (let after = 0; after < thread.lastSeq; ) {
        const page = read(thread, { after, limit: 500, bytes: LIMITS.messageBytes, forOperator });
        yield page.messages;
        after = page.upTo;
        await new Promise(setImmediate);
      }
    },
  };
}
