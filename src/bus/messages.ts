import { and, eq, gt, sql } from "drizzle-orm";
import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { described } from "../input.ts";
import { LIMITS, tooLarge } from "../limits.ts";
import { type Metadata, messages, threads as threadTable, uploads } from "../store/schema/bus.ts";
import { storedFile } from "./attachments.ts";
import type { Caller, Context, Message, Thread } from "./context.ts";
import { type MessageView, messageId, messageView } from "./message-view.ts";
import { isHumanOnly } from "./metadata.ts";
import type { Threads } from "./threads.ts";

export type Author = Pick<Message, "authorKind" | "authorId" | "author">;

export const SYSTEM: Author = { authorKind: "system", authorId: null, author: "system" };
export const OPERATOR_AUTHOR: Author = { authorKind: "operator", authorId: null, author: "operator" };

export interface NewMessage
  extends Author,
    Partial<Pick<Message, "role" | "priority" | "replyToSeq" | "turnId" | "spent" | "createdAt">> {
  content: string;
  metadata?: Metadata | null;
}

export const MessageRef = v.object({
  message_id: described(v.string(), "id, or seq with thread_id or reply_token"),
  thread_id: v.optional(v.string()),
});

export interface Located {
  thread: Thread;
  message: Message;
}

declare module "./events.ts" {
  interface EventMap {
    /** A long text is cut: see `truncated`. */
    "msg.new": MessageView;
    "msg.reply": { thread_id: string; msg_id: string; reply_to_msg_id: string; author: string; seq: number };
    "msg.handoff": { thread_id: string; msg_id: string; from_agent: string; to_agent: string };
    "msg.stop": { thread_id: string; msg_id: string; agent: string; reason: string };
  }
}

const ROLE_OF: Record<Message["authorKind"], Message["role"]> = {
  operator: "user",
  guest: "user",
  mcp: "assistant",
  seat: "assistant",
  system: "system",
};

const EVENT_TEXT = 16_000;

export type Messages = ReturnType<typeof createMessages>;

export function checkContent(content: string): void {
  if (content.length * 3 > LIMITS.messageBytes && Buffer.byteLength(content) > LIMITS.messageBytes) {
    throw tooLarge("A message's text", LIMITS.messageBytes, "Split it, or put it in a file and name the path.");
  }
}

/** A message with its defaults filled in, not yet stored. */
export function toMessage(thread: Thread, seq: number, input: NewMessage): Message {
  const metadata = input.metadata && Object.keys(input.metadata).length ? input.metadata : null;
  return {
    key: 0,
    threadKey: thread.key,
    seq,
    authorKind: input.authorKind,
    authorId: input.authorId,
    author: input.author,
    role: input.role ?? ROLE_OF[input.authorKind],
    priority: input.priority ?? "normal",
    replyToSeq: input.replyToSeq ?? null,
    humanOnly: metadata !== null && isHumanOnly(metadata),
    turnId: input.turnId ?? null,
    spent: input.spent ?? null,
    stopReason: metadata?.stop_reason ?? null,
    editVersion: 0,
    editedAt: null,
    createdAt: input.createdAt ?? Date.now(),
    metadata,
    content: input.content,
  };
}

export function eventView(thread: Thread, message: Message): MessageView {
  const view = messageView(thread, message);
  if (view.content.length <= EVENT_TEXT) return view;
  return { ...view, content: view.content.slice(0, EVENT_TEXT).toWellFormed(), truncated: true };
}

/** Storing messages and finding one. The rules for who may post are in `posting`. */
export function createMessages({ store, events }: Context, threads: Threads) {
  const { db } = store;
  const at = sql.placeholder;
  const insert = db
    .insert(messages)
    .values({
      threadKey: at("threadKey"),
      seq: at("seq"),
      authorKind: at("authorKind"),
      authorId: at("authorId"),
      author: at("author"),
      role: at("role"),
      priority: at("priority"),
      replyToSeq: at("replyToSeq"),
      humanOnly: at("humanOnly"),
      turnId: at("turnId"),
      spent: at("spent"),
      stopReason: at("stopReason"),
      createdAt: at("createdAt"),
      metadata: sql`${at("metadataJson")}`,
      content: at("content"),
    })
    .returning({ key: messages.key })
    .prepare();
  const advance = db
    .update(threadTable)
    .set({
      lastSeq: sql`${threadTable.lastSeq} + 1`,
      updatedAt: sql`${at("time")}`,
      readSeq: sql`iif(${at("isRead")}, ${threadTable.lastSeq} + 1, ${threadTable.readSeq})`,
      nudged: sql`${threadTable.nudged} and not ${at("rearms")}`,
    })
    .where(eq(threadTable.key, at("key")))
    .returning({ seq: threadTable.lastSeq })
    .prepare();
  const bySeq = db
    .select()
    .from(messages)
    .where(and(eq(messages.threadKey, at("thread")), eq(messages.seq, at("seq"))))
    .prepare();
  const hooks: ((message: Message, thread: Thread) => void)[] = [];

  function announce(thread: Thread, message: Message): void {
    const { author, seq, replyToSeq, metadata, humanOnly: operatorOnly } = message;
    events.emit("msg.new", eventView(thread, message), { operatorOnly, messageKey: message.key });
    if (replyToSeq === null && !metadata) return;
    const ids = { thread_id: thread.id, msg_id: messageId(thread, seq) };
    const from = message.authorId ?? author;
    if (replyToSeq !== null)
      events.emit(
        "msg.reply",
        { ...ids, reply_to_msg_id: messageId(thread, replyToSeq), author, seq },
        { operatorOnly },
      );
    if (metadata?.handoff_target)
      events.emit("msg.handoff", { ...ids, from_agent: from, to_agent: metadata.handoff_target }, { operatorOnly });
    if (metadata?.stop_reason)
      events.emit("msg.stop", { ...ids, agent: from, reason: metadata.stop_reason }, { operatorOnly });
  }

  /** Inside a write. Stores a message without telling anyone, as an import does. */
  function record(thread: Thread, input: NewMessage): Message {
    const message = toMessage(thread, 0, input);
    const { authorKind, authorId, metadata } = message;
    const rearms = authorKind !== "system" && !message.humanOnly && (authorId === null || authorId !== thread.adminId);
    const isRead = authorKind === "operator";
    message.seq = advance.get({
      key: thread.key,
      time: message.createdAt,
      isRead: Number(isRead),
      rearms: Number(rearms),
    }).seq;
    message.key = insert.get({ ...message, metadataJson: metadata && JSON.stringify(metadata) }).key;
    for (const { url } of metadata?.attachments ?? []) {
      const file = storedFile(url);
      if (file) db.insert(uploads).values({ file, threadKey: thread.key }).onConflictDoNothing().run();
    }
    return message;
  }

  /** The thread and seq that a message id or a bare seq names. */
  function place(ref: string, within?: Thread): { thread: Thread | undefined; seq: number } {
    const [, threadId, seq] = ref.trim().match(/^(?:(.+)\.|#)?(\d{1,15})$/) ?? [];
    if (seq && !threadId && !within) {
      throw new ParleyError(
        "INVALID_ARGUMENT",
        `To name a message by its seq (${seq}), also pass thread_id or reply_token.`,
      );
    }
    return { thread: threadId ? threads.find(threadId) : seq ? within : undefined, seq: Number(seq) };
  }

  /** A message that the caller may not read is not found. */
  function find(caller: Caller, ref: string, within?: Thread): Located | undefined {
    const { thread, seq } = place(ref, within);
    const message = thread?.deletedAt === null ? bySeq.get({ thread: thread.key, seq }) : undefined;
    return thread && message && (!message.humanOnly || caller.kind === "operator") ? { thread, message } : undefined;
  }

  return {
    record,
    find,
    at: (thread: Thread, seq: number): Message | undefined => bySeq.get({ thread: thread.key, seq }),

    get(caller: Caller, ref: string, within?: Thread): Located {
      const found = find(caller, ref, within);
      if (!found)
        throw new ParleyError(
          "MESSAGE_NOT_FOUND",
          `No message is named ${ref.slice(0, 80)}. msg_list shows the ids and seqs.`,
          { message_id: ref.slice(0, 80) },
        );
      return found;
    },

    /** Inside a write. Stores a message, and wakes its readers once it is committed. It applies no limit or filter. */
    append(thread: Thread, input: NewMessage): Message {
      const message = record(thread, input);
      announce(thread, message);
      for (const hook of hooks) hook(message, thread);
      return message;
    },

    /** `hook` runs inside the write of each appended message, so what it stores is committed with the message. */
    onAppend: (hook: (message: Message, thread: Thread) => void): void => void hooks.push(hook),

    /** Messages of all threads in the order they were stored, for a reader of events that has to catch up. */
    storedAfter: (key: number, limit: number): Located[] =>
      db
        .select({ message: messages, thread: threadTable })
        .from(messages)
        .innerJoin(threadTable, eq(threadTable.key, messages.threadKey))
        .where(gt(messages.key, key))
        .orderBy(messages.key)
        .limit(limit)
        .all(),
  };
}
