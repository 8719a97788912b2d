import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { threadKey } from "./bus.ts";

// What the last import from AgentChatBus saw, so that the next brings only what has changed there since.

export const importedThreads = sqliteTable("imported_threads", {
  threadKey: threadKey().primaryKey(),
  status: text().notNull(),
});

export const importedMessages = sqliteTable(
  "imported_messages",
  {
    threadKey: threadKey(),
    sourceId: text().notNull(),
    seq: integer().notNull(),
    editVersion: integer().notNull(),
    /** The time of the newest reaction. */
    reactedAt: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.threadKey, table.sourceId] })],
);
