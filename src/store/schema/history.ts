import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { key } from "./bus.ts";

/** How far each session has been imported. A row outlives its thread, so that a deleted thread does not come back. */
export const importedSessions = sqliteTable(
  "imported_sessions",
  {
    key: key(),
    adapter: text().notNull(),
    sessionId: text().notNull(),
    /** From its transcript's header. Null when the agent itself replayed it. */
    startedAt: integer(),
    threadKey: integer().notNull(),
    seatId: text().notNull(),
    /** Parley's copy of its transcript. */
    file: text().notNull(),
    /** In bytes of a transcript, or turns of a replay. */
    position: integer().notNull(),
    /** How much of a replay's last turn there was, since that turn may have been running. */
    progress: integer().notNull().default(0),
    /** When the agent said that it had last changed. */
    updatedAt: integer(),
  },
  (table) => [index("imported_sessions_id").on(table.adapter, table.sessionId)],
);
