import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { agents, json, key, threadKey } from "./bus.ts";

/** A row names its seat and thread without a foreign key, because unmerged work outlives both. */
export const worktrees = sqliteTable(
  "worktrees",
  {
    key: key(),
    id: text().notNull().unique(),
    seatId: text().notNull(),
    handle: text().notNull(),
    threadId: text().notNull(),
    topic: text().notNull(),
    status: text({ enum: ["open", "merged", "discarded", "removed"] }).notNull(),
    /** The top of the checkout that it was made from. */
    repository: text().notNull(),
    /** Where the workspace lies within that checkout. */
    subfolder: text().notNull(),
    branch: text().notNull(),
    /** The branch that it merges into; null if HEAD was detached. */
    base: text(),
    /** The files of the last conflict. */
    conflicts: json<string[]>().notNull(),
    createdAt: integer().notNull(),
  },
  (table) => [index("worktrees_thread").on(table.threadId), index("worktrees_status").on(table.status)],
);

export const claims = sqliteTable(
  "claims",
  {
    id: text().notNull().unique(),
    threadKey: threadKey(),
    agentKey: integer()
      .notNull()
      .references(() => agents.key),
    /** The path or glob as shown: relative to the claimer's workspace where it lies inside it. */
    pattern: text().notNull(),
    /** The real path of the part before the first wildcard; null if the claimer has no workspace to resolve it in. */
    root: text(),
    /** What follows `root`. */
    glob: text().notNull(),
    reason: text(),
    expiresAt: integer().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.agentKey, table.threadKey, table.pattern] }),
    index("claims_expiry").on(table.expiresAt),
  ],
);
