import { and, desc, eq, isNull, notInArray, sql } from "drizzle-orm";
import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { iso, newId } from "../ids.ts";
import { jsonObject, words } from "../input.ts";
import { rowInserter } from "../store/rows.ts";
import { type JsonObject, threads } from "../store/schema/bus.ts";
import type { Context, Thread } from "./context.ts";
import { checkJson } from "./metadata.ts";
import { fold, tidy } from "./names.ts";
import type { SecretFilter } from "./secrets.ts";
import { SystemPrompt, type Templates } from "./templates.ts";

export const TOPIC_LENGTH = 500;
export const Topic = words(TOPIC_LENGTH);

export const NewThread = v.object({
  topic: Topic,
  system_prompt: v.optional(SystemPrompt),
  template: v.optional(v.string()),
  metadata: v.optional(jsonObject),
});

export type ThreadState = Thread["status"];

export interface ThreadView {
  id: string;
  thread_id: string;
  topic: string;
  status: ThreadState;
  system_prompt: string | null;
  template_id: string | null;
  metadata: JsonObject | null;
  summary: string | null;
  workspace: string | null;
  parent_id: string | null;
  admin_id: string | null;
  paused: boolean;
  latest_seq: number;
  /** The last message that the operator has seen. */
  read_seq: number;
  created_at: string;
  updated_at: string;
  closed_at: string | null;
  deleted_at: string | null;
}

type ThreadEvent = "thread.updated" | "thread.state" | "thread.closed" | "thread.deleted" | "thread.restored";

declare module "./events.ts" {
  interface EventMap extends Record<"thread.created" | ThreadEvent, ThreadView & { state: ThreadState }> {}
}

export type Threads = ReturnType<typeof createThreads>;

export const threadView = (thread: Thread): ThreadView => ({
  id: thread.id,
  thread_id: thread.id,
  topic: thread.topic,
  status: thread.status,
  system_prompt: thread.systemPrompt,
  template_id: thread.templateId,
  metadata: thread.metadata,
  summary: thread.summary,
  workspace: thread.workspace,
  parent_id: thread.parentId,
  admin_id: thread.adminId,
  paused: thread.paused,
  latest_seq: thread.lastSeq,
  read_seq: thread.readSeq,
  created_at: iso(thread.createdAt),
  updated_at: iso(thread.updatedAt),
  closed_at: iso(thread.closedAt),
  deleted_at: iso(thread.deletedAt),
});

const ENDED: ThreadState[] = ["closed", "archived"];

export const isOpen = (thread: Thread): boolean => thread.deletedAt === null && !ENDED.includes(thread.status);

/** `isOpen` as a query. */
export const IS_OPEN = and(isNull(threads.deletedAt), notInArray(threads.status, ENDED));

export function requireOpen(thread: Thread): void {
  if (isOpen(thread)) return;
  throw new ParleyError(
    "THREAD_CLOSED",
    `This thread is ${thread.status} and takes no more posts. Stop here, or join another with bus_connect.`,
  );
}

export function topicColumns(given: string): Pick<Thread, "topic" | "foldedTopic"> {
  const foldedTopic = fold(given);
  if (!foldedTopic) throw new ParleyError("INVALID_ARGUMENT", "topic: must not be blank", { field: "topic" });
  return { topic: tidy(given), foldedTopic };
}

/** The thread records. What callers may do to them is in `lifecycle`. */
export function createThreads({ store, events }: Context, templates: Templates, secrets: SecretFilter) {
  const { db } = store;
  const byId = db
    .select()
    .from(threads)
    .where(eq(threads.id, sql.placeholder("id")))
    .prepare();
  const byKey = db
    .select()
    .from(threads)
    .where(eq(threads.key, sql.placeholder("key")))
    .prepare();
  const byParent = db
    .select()
    .from(threads)
    .where(eq(threads.parentId, sql.placeholder("id")))
    .prepare();
  const byName = db
    .select()
    .from(threads)
    .where(and(eq(threads.foldedTopic, sql.placeholder("name")), IS_OPEN, isNull(threads.parentId)))
    .orderBy(desc(threads.key))
    .limit(1)
    .prepare();

  const insert = rowInserter(db, threads);

  function present(thread: Thread | undefined): Thread {
    if (thread?.deletedAt === null) return thread;
    throw new ParleyError(
      "THREAD_NOT_FOUND",
      "Thread not found: it never existed or was deleted. thread_list shows the threads.",
    );
  }

  const announce = (type: "thread.created" | ThreadEvent, thread: Thread): void =>
    events.emit(type, { ...threadView(thread), state: thread.status });

  return {
    announce,
    get: (id: string): Thread => present(byId.get({ id })),
    getByKey: (key: number): Thread => present(byKey.get({ key })),
    /** Finds one in the trash too. */
    find: (id: string): Thread | undefined => byId.get({ id }),
    findByKey: (key: number): Thread | undefined => byKey.get({ key }),
    /** The newest open, top-level thread with this name. */
    findByName: (name: string): Thread | undefined => byName.get({ name: fold(name) }),
    children: (thread: Thread): Thread[] => byParent.all({ id: thread.id }),

    /** Inside a write. `columns` sets what no client may, such as the parent. */
    insert(input: v.InferOutput<typeof NewThread>, columns: Partial<typeof threads.$inferInsert> = {}): Thread {
      const template = input.template ? templates.get(input.template) : undefined;
      const metadata = (template?.default_metadata || input.metadata) && {
        ...template?.default_metadata,
        ...input.metadata,
      };
      secrets.refuse(input.topic, input.system_prompt, checkJson("metadata", metadata));
      const now = Date.now();
      const thread = insert({
        id: newId(),
        ...topicColumns(input.topic),
        systemPrompt: input.system_prompt || template?.system_prompt,
        templateId: template?.id,
        metadata,
        createdAt: now,
        updatedAt: now,
        ...(columns.adminId && { adminType: "creator", adminSince: now }),
        ...columns,
      });
      announce("thread.created", thread);
      return thread;
    },

    /** Inside a write. */
    update(thread: Thread, changes: Partial<Thread>, event: ThreadEvent = "thread.updated"): Thread {
      if (Object.values(changes).every((value) => value === undefined)) return thread;
      const updated = db.update(threads).set(changes).where(eq(threads.key, thread.key)).returning().get();
      announce(event, updated);
      return updated;
    },
  };
}
