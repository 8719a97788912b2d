import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";

// A `key` is a small integer that tables, reply tokens and the search index use, and that is never reused.
// An `id` is what clients see. Times are milliseconds since 1970.

export const key = () => integer().primaryKey({ autoIncrement: true });
export const flag = () => integer({ mode: "boolean" }).notNull().default(false);
export const json = <Value>() => text({ mode: "json" }).$type<Value>();

export const THREAD_STATES = ["discuss", "implement", "review", "done", "closed", "archived"] as const;
export const ROLES = ["user", "assistant", "system"] as const;
export const PRIORITIES = ["normal", "urgent", "system"] as const;
export const STOP_REASONS = ["convergence", "timeout", "error", "complete", "impasse"] as const;
const AUTHOR_KINDS = ["operator", "mcp", "seat", "guest", "system"] as const;

export type JsonObject = Record<string, unknown>;

/** Single values that the bus keeps, such as its signing key. */
export const meta = sqliteTable("meta", {
  name: text().primaryKey(),
  value: text().notNull(),
});

export const agents = sqliteTable(
  "agents",
  {
    key: key(),
    id: text().notNull().unique(),
    kind: text({ enum: ["mcp", "seat"] }).notNull(),
    ide: text().notNull(),
    model: text().notNull(),
    displayName: text(),
    description: text().notNull().default(""),
    emoji: text(),
    capabilities: json<string[]>().notNull(),
    skills: json<JsonObject[]>().notNull(),
    /** The MCP session on which the agent last proved who it is. */
    session: text(),
    registeredAt: integer().notNull(),
    /** As of its last join. The live value is in `presence`. */
    seenAt: integer().notNull(),
  },
  (table) => [index("agents_session").on(table.session)],
);

export const threads = sqliteTable(
  "threads",
  {
    key: key(),
    id: text().notNull().unique(),
    topic: text().notNull(),
    /** The topic with case, spacing and Unicode form folded, for joining by name. */
    foldedTopic: text().notNull(),
    status: text({ enum: THREAD_STATES }).notNull().default("discuss"),
    /** The state that unarchiving returns to. */
    archivedFrom: text({ enum: THREAD_STATES }),
    systemPrompt: text(),
    templateId: text(),
    metadata: json<JsonObject>(),
    summary: text(),
    workspace: text(),
    parentId: text(),
    adminId: text(),
    adminType: text({ enum: ["creator", "auto_assigned"] }),
    adminSince: integer(),
    coordinated: integer({ mode: "boolean" }).notNull().default(true),
    timeoutSeconds: integer().notNull().default(60),
    switchTimeoutSeconds: integer().notNull().default(60),
    /** The coordinator has stepped in, and stays out until someone other than the administrator posts. */
    nudged: flag(),
    paused: flag(),
    lastSeq: integer().notNull().default(0),
    /** The last message that the operator has seen. */
    readSeq: integer().notNull().default(0),
    createdAt: integer().notNull(),
    updatedAt: integer().notNull(),
    closedAt: integer(),
    deletedAt: integer(),
  },
  (table) => [
    index("threads_topic").on(table.foldedTopic),
    index("threads_created").on(table.createdAt),
    index("threads_parent").on(table.parentId).where(sql`${table.parentId} is not null`),
  ],
);

export const threadKey = () =>
  integer()
    .notNull()
    .references(() => threads.key, { onDelete: "cascade" });

export const members = sqliteTable(
  "members",
  {
    threadKey: threadKey(),
    agentKey: integer()
      .notNull()
      .references(() => agents.key),
    handle: text().notNull(),
    foldedHandle: text().notNull(),
    joinedAt: integer().notNull(),
    leftAt: integer(),
  },
  (table) => [
    primaryKey({ columns: [table.threadKey, table.agentKey] }),
    uniqueIndex("members_handle").on(table.threadKey, table.foldedHandle).where(sql`${table.leftAt} is null`),
    index("members_agent").on(table.agentKey),
  ],
);

export interface Attachment {
  type: "image" | "file";
  name: string;
  mimeType?: string;
  /** In bytes, for a stored file. */
  size?: number;
  /** `/static/uploads/<file>` for a stored file. Any other address is only ever shown as text. */
  url: string;
}

export interface Metadata extends JsonObject {
  attachments?: Attachment[];
  /** Agent ids or handles. */
  mentions?: string[];
  handoff_target?: string;
  stop_reason?: (typeof STOP_REASONS)[number];
}

export const messages = sqliteTable(
  "messages",
  {
    key: key(),
    threadKey: threadKey(),
    seq: integer().notNull(),
    authorKind: text({ enum: AUTHOR_KINDS }).notNull(),
    authorId: text(),
    /** The handle, or a guest's label. */
    author: text().notNull(),
    role: text({ enum: ROLES }).notNull(),
    priority: text({ enum: PRIORITIES }).notNull().default("normal"),
    replyToSeq: integer(),
    humanOnly: flag(),
    /** The turn whose runtime card belongs to this message. */
    turnId: text(),
    /** The serial of the reply token that this post spent. */
    spent: integer(),
    stopReason: text({ enum: STOP_REASONS }),
    editVersion: integer().notNull().default(0),
    editedAt: integer(),
    createdAt: integer().notNull(),
    metadata: json<Metadata>(),
    // Last, so that reading the other columns never walks a long text's overflow pages.
    content: text().notNull(),
  },
  (table) => [
    uniqueIndex("messages_seq").on(table.threadKey, table.seq),
    index("messages_spent").on(table.threadKey, table.spent).where(sql`${table.spent} is not null`),
    index("messages_priority").on(table.threadKey, table.priority, table.seq).where(sql`${table.priority} <> 'normal'`),
    index("messages_time").on(table.createdAt),
    index("messages_stop").on(table.stopReason).where(sql`${table.stopReason} is not null`),
  ],
);

/** Which threads use which stored file, so that purging the last of them removes it. */
export const uploads = sqliteTable("uploads", { file: text().notNull(), threadKey: threadKey() }, (table) => [
  primaryKey({ columns: [table.file, table.threadKey] }),
]);

const messageKey = () =>
  integer()
    .notNull()
    .references(() => messages.key, { onDelete: "cascade" });

export const edits = sqliteTable(
  "edits",
  {
    messageKey: messageKey(),
    version: integer().notNull(),
    oldContent: text().notNull(),
    editedBy: text().notNull(),
    createdAt: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.messageKey, table.version] })],
);

export const reactions = sqliteTable(
  "reactions",
  {
    id: text().primaryKey(),
    messageKey: messageKey(),
    /** An agent's id, `operator` or `guest`. */
    agentId: text().notNull(),
    agentName: text().notNull(),
    reaction: text().notNull(),
    createdAt: integer().notNull(),
  },
  (table) => [uniqueIndex("reactions_once").on(table.messageKey, table.agentId, table.reaction)],
);

export interface TemplateSeat {
  adapter: string;
  handle?: string;
  role?: string;
  permissions?: "workspace" | "ask" | "read-only" | "allow";
  worktree?: boolean;
}

export const templates = sqliteTable("templates", {
  id: text().primaryKey(),
  name: text().notNull(),
  description: text(),
  systemPrompt: text(),
  defaultMetadata: json<JsonObject>(),
  seats: json<TemplateSeat[]>(),
  createdAt: integer().notNull(),
});

export interface DecisionOption {
  id: string;
  label: string;
  /** For a permission, ACP's kind of option, such as `allow_once`. */
  kind?: string;
}

/** Something to fill in before choosing an option. */
export interface DecisionField {
  id: string;
  label: string;
  type: "text" | "number" | "boolean" | "choice" | "choices" | "folder";
  description?: string;
  options?: { id: string; label: string; description?: string }[];
  /** A choice also takes free text. */
  other?: boolean;
  required?: boolean;
  default?: unknown;
}

/** What is asked, in full. */
export interface DecisionDetail {
  text?: string;
  command?: string;
  paths?: string[];
  diffs?: { path: string; old_text: string | null; new_text: string }[];
  /** The tool's raw input, when it is neither a command nor a diff. */
  input?: unknown;
  [more: string]: unknown;
}

export interface DecisionAnswer {
  option: string;
  values?: JsonObject;
}

export const decisions = sqliteTable(
  "decisions",
  {
    key: key(),
    id: text().notNull().unique(),
    threadKey: threadKey(),
    /** The agent that asks, if one does. */
    agentId: text(),
    kind: text().notNull(),
    title: text().notNull(),
    status: text({ enum: ["open", "answered", "expired", "withdrawn"] }).notNull(),
    /** A running process waits for the answer, so a restart withdraws it. */
    live: flag(),
    options: json<DecisionOption[]>().notNull(),
    fields: json<DecisionField[]>().notNull(),
    answer: json<DecisionAnswer>(),
    createdAt: integer().notNull(),
    expiresAt: integer(),
    resolvedAt: integer(),
    detail: json<DecisionDetail>().notNull(),
  },
  (table) => [index("decisions_status").on(table.status), index("decisions_thread").on(table.threadKey)],
);

/** Chat-only bearer tokens, for agents on other machines. */
export const chatTokens = sqliteTable("chat_tokens", {
  id: text().primaryKey(),
  name: text().notNull(),
  hash: text().notNull().unique(),
  createdAt: integer().notNull(),
});

/** MCP resource subscriptions, kept so that a restart does not end them. */
export const subscriptions = sqliteTable(
  "subscriptions",
  {
    session: text().notNull(),
    uri: text().notNull(),
    createdAt: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.session, table.uri] })],
);
