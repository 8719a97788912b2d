import { sql } from "drizzle-orm";
import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Policy } from "../../config.ts";
import { flag, json, key, threadKey } from "./bus.ts";

// Columns that hold the ACP client's shapes are typed where they are read: the store knows no adapters.

export const seats = sqliteTable(
  "seats",
  {
    key: key(),
    /** Also its id as an agent. */
    id: text().notNull().unique(),
    threadKey: threadKey(),
    adapter: text().notNull(),
    handle: text().notNull(),
    /** Its own folder. Without one it works in its thread's. */
    workspace: text(),
    /** Its workspace is a path on another machine. */
    remote: flag(),
    permissions: text().$type<Policy>().notNull(),
    /** Its worktree is made as soon as it has a folder to branch from. That worktree is then its workspace. */
    wantsWorktree: flag(),
    worktree: json<{ id: string; path: string; branch: string }>(),
    role: text(),
    lead: flag(),
    /** It stays quiet until the operator writes. */
    stopped: flag(),
    /** Its last turn failed. */
    failed: flag(),
    /** The last message that its session has been given. */
    seenSeq: integer().notNull().default(0),
    /** The operator's messages up to here have reached it as feedback, in the middle of a turn. */
    heardSeq: integer().notNull().default(0),
    sessionId: text(),
    /** The folder that the session was opened in. */
    sessionFolder: text(),
    /** The session's transcript. */
    sessionFile: text(),
    /**
     * A hash of the briefing that the session has had, so that a changed one is given again. Empty if the session
     * knows the conversation but needs a briefing, and null if it knows neither.
     */
    briefing: text(),
    /** The options that the operator has chosen, which are set on each session. */
    chosen: json<Record<string, string | boolean>>().notNull(),
    /** The options, commands and usage that its session last reported. */
    reported: json<unknown>(),
    turns: integer().notNull().default(0),
    timeMs: integer().notNull().default(0),
    cost: real().notNull().default(0),
    currency: text(),
    /** The part of `cost` that the current session has reported. */
    sessionCost: real().notNull().default(0),
    removedAt: integer(),
  },
  (table) => [index("seats_thread").on(table.threadKey), index("seats_adapter").on(table.adapter)],
);

const seatId = () =>
  text()
    .notNull()
    .references(() => seats.id, { onDelete: "cascade" });

/** A message that a seat has yet to take a turn for. Seq 0 is an owed answer that came without a message. */
export const wakes = sqliteTable(
  "wakes",
  {
    seatId: seatId(),
    seq: integer().notNull(),
    /** It comes from a guest or a read-only seat, directly or along a chain of wakes. */
    lowered: flag(),
  },
  (table) => [primaryKey({ columns: [table.seatId, table.seq] })],
);

/** The answer that a seat owes to the seat that addressed it in the message `seq`. */
export const debts = sqliteTable(
  "debts",
  { seatId: seatId(), creditorId: text().notNull(), seq: integer().notNull() },
  (table) => [primaryKey({ columns: [table.seatId, table.creditorId, table.seq] })],
);

export const turns = sqliteTable(
  "turns",
  {
    key: key(),
    id: text().notNull().unique(),
    threadKey: threadKey(),
    seatId: seatId(),
    handle: text().notNull(),
    status: text({ enum: ["running", "completed", "failed", "cancelled"] }).notNull(),
    /** The seqs of the messages that woke it. */
    wokenBy: json<number[]>().notNull(),
    /** The last message that its seat had seen before it. Null for an imported turn. */
    seenSeq: integer(),
    /** The last message that its prompt covers. */
    upTo: integer().notNull(),
    /** The slash command that is its whole prompt. */
    command: text(),
    /** It runs under `ask`, unless its seat's policy is stricter. */
    lowered: flag(),
    /** The seats that its end answered. A retry owes them an answer again. */
    answered: json<string[]>(),
    /** Where it starts in the transcripts. */
    place: json<{ file: string; offset: number }>(),
    errorKind: text(),
    ignoredLines: integer().notNull().default(0),
    toolCalls: integer().notNull().default(0),
    messageSeq: integer(),
    usage: json<unknown>(),
    startedAt: integer().notNull(),
    endedAt: integer(),
    error: text(),
    stderr: text(),
  },
  (table) => [
    index("turns_thread").on(table.threadKey),
    index("turns_seat").on(table.seatId),
    index("turns_running").on(table.seatId).where(sql`${table.endedAt} is null`),
  ],
);

/** Which thread a transcript belongs to. The row outlives a purged thread until the file is deleted too. */
export const transcripts = sqliteTable("transcripts", {
  file: text().primaryKey(),
  threadKey: integer().notNull(),
});

export interface Budget {
  turns?: number;
  time_ms?: number;
  cost?: number;
}

/** What limits the work in a thread. A thread gets its row with its first turn or budget. */
export const allowances = sqliteTable("allowances", {
  threadKey: threadKey().primaryKey(),
  /** Turns since the operator last wrote or decided anything. */
  unattended: integer().notNull().default(0),
  budget: json<Budget>(),
});

/** A delegated task. It has the id of the child thread that it runs in. */
export const tasks = sqliteTable(
  "tasks",
  {
    id: text().primaryKey(),
    threadKey: threadKey(),
    /** The agent that delegated it. */
    ownerId: text().notNull(),
    seatId: seatId(),
    status: text({ enum: ["running", "completed", "failed", "canceled"] }).notNull(),
    /** Its owner has been given the result. */
    delivered: flag(),
    /** The folder that was asked for, while the workspace that has to contain it is not chosen. */
    folder: text(),
    /** The message of the child thread that holds the result. */
    resultSeq: integer(),
  },
  (table) => [index("tasks_owner").on(table.ownerId), index("tasks_status").on(table.status)],
);
