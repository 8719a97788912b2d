export interface Diff {
  path: string;
  old_text: string | null;
  new_text: string;
}

export interface ToolPart {
  type: "tool";
  id: string;
  title: string;
  /** ACP's tool kind: read, edit, delete, move, search, execute, think, fetch or other. */
  kind: string;
  status: "pending" | "in_progress" | "completed" | "failed" | "cancelled";
  command?: string;
  input?: unknown;
  paths: string[];
  diffs: Diff[];
  /** The call's output. */
  text: string;
  /** How its permission request ended, if it made one. */
  permission?: "allowed" | "rejected";
}

export type CardPart = { type: "text"; text: string } | { type: "thought"; text: string } | ToolPart;

export interface PlanEntry {
  content: string;
  status: "pending" | "in_progress" | "completed";
}

export interface Usage {
  /** Tokens in the context, and its size. */
  used?: number;
  size?: number;
  /** The session's cost so far, as the agent reports it. */
  cost?: { amount: number; currency: string };
}

/** What happened in one turn, in order. */
export interface Card {
  parts: CardPart[];
  plan: PlanEntry[];
  usage: Usage | null;
}

/** One change to a card: set a part, add to a part's `text`, or replace the plan or the usage. */
export type CardPatch =
  { index: number; part: CardPart } | { index: number; append: string } | { plan: PlanEntry[] } | { usage: Usage };

/** A choice that a session offers: its mode, its model or any other config option. */
export interface SessionOption {
  /** `mode` and `model` for those two, else the agent's own id. */
  id: string;
  name: string;
  description?: string;
  value: string | boolean;
  /** Absent for an on/off option. */
  choices?: { value: string; name: string; description?: string }[];
}

export interface SlashCommand {
  name: string;
  description: string;
  hint?: string;
}
