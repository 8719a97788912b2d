import { and, count, desc, eq, gt, isNotNull, isNull, ne, sql } from "drizzle-orm";
import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { described, whole } from "../input.ts";
import { THREAD_STATES, threads } from "../store/schema/bus.ts";
import type { Caller, Context, Thread } from "./context.ts";
import { fold } from "./names.ts";

export const ThreadQuery = v.object({
  status: v.optional(v.picklist(THREAD_STATES)),
  include_archived: v.optional(v.boolean()),
  limit: v.optional(whole()),
  before: v.optional(described(v.string(), "next_cursor of the previous page")),
  order: v.optional(described(v.picklist(["created", "activity"]), "Newest first by this time; created by default")),
  topic: v.optional(described(v.string(), "Only topics that hold this text")),
  unread: v.optional(described(v.boolean(), "Only threads with messages that the operator has not read")),
  parent_id: v.optional(v.string()),
  workspace: v.optional(v.string()),
  trash: v.optional(described(v.boolean(), "List deleted threads instead; for the operator")),
});

export interface ThreadPage<Item = Thread> {
  threads: Item[];
  total: number;
  has_more: boolean;
  next_cursor: string | null;
}

const PAGE_LIMIT = 1000;

export function createThreadList({ store: { db } }: Context) {
  return (caller: Caller, query: v.InferOutput<typeof ThreadQuery>): ThreadPage => {
    if (query.trash && caller.kind !== "operator")
      throw new ParleyError("AUTHENTICATION_REQUIRED", "The trash needs the operator's token.");
    const hidesArchived = !query.status && !query.include_archived && !query.trash;
    const filter = and(
      query.trash ? isNotNull(threads.deletedAt) : isNull(threads.deletedAt),
      query.status && eq(threads.status, query.status),
      hidesArchived ? ne(threads.status, "archived") : undefined,
      query.topic ? sql`instr(${threads.foldedTopic}, ${fold(query.topic)})` : undefined,
      query.unread ? gt(threads.lastSeq, threads.readSeq) : undefined,
      query.parent_id ? eq(threads.parentId, query.parent_id) : undefined,
      query.workspace ? eq(threads.workspace, query.workspace) : undefined,
    );
    const field = query.order === "activity" ? "updatedAt" : "createdAt";
    const limit = Math.min(query.limit || PAGE_LIMIT, PAGE_LIMIT);
    const [time, key] = query.before ? readCursor(query.before) : [];
    const rows = db
      .select()
      .from(threads)
      .where(and(filter, query.before ? sql`(${threads[field]}, ${threads.key}) < (${time}, ${key})` : undefined))
      .orderBy(desc(threads[field]), desc(threads.key))
      .limit(limit + 1)
      .all();
    const last = rows.length > limit ? rows[limit - 1] : undefined;
    return {
      threads: rows.slice(0, limit),
      total: db.select({ total: count() }).from(threads).where(filter).get()?.total ?? 0,
      has_more: last !== undefined,
      next_cursor: last ? `${last[field]}_${last.key}` : null,
    };
  };
}

/** AgentChatBus's cursors are dates, and scripts make their own. */
function readCursor(cursor: string): [time: number, key: number] {
  const [, time, key] = cursor.match(/^(\d+)_(\d+)$/) ?? [];
  if (time) return [Number(time), Number(key)];
  if (/^\d{4}-/.test(cursor) && Date.parse(cursor)) return [Date.parse(cursor), 0];
  throw new ParleyError("INVALID_ARGUMENT", "before: pass the next_cursor of the previous page", { field: "before" });
}
