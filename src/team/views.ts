import type { Card, CardPatch, SessionOption, SlashCommand, Usage } from "../adapters/acp/card-types.ts";
import type { Policy } from "../config.ts";

export interface SeatView {
  /** Also its id as an agent. */
  id: string;
  thread_id: string;
  adapter: string;
  handle: string;
  /** `asleep` has no process, `blocked` waits on a decision, and `stopped` stays quiet until the operator writes. */
  status: "asleep" | "starting" | "idle" | "working" | "blocked" | "stopped" | "failed";
  workspace: string | null;
  permissions: Policy;
  role: string | null;
  /** It is woken by the operator's messages that address nobody. */
  is_lead: boolean;
  worktree: { path: string; branch: string } | null;
  /** Whether its program has connected to the bus's MCP server. */
  bus_tools: "connected" | "not_connected" | "unsupported";
  options: SessionOption[];
  commands: SlashCommand[];
  usage: Usage | null;
  totals: { turns: number; time_ms: number; cost: { amount: number; currency: string } | null };
}

export interface TurnView {
  id: string;
  thread_id: string;
  seat_id: string;
  handle: string;
  status: "running" | "completed" | "failed" | "cancelled";
  /** What happened and what to do, with the exit code and the end of the program's output. */
  error: string | null;
  /** Which failure it was, such as `login_needed`. */
  error_kind: string | null;
  ignored_lines: number;
  tool_calls: number;
  /** The seq of the message that it ended with, if any. */
  message_seq: number | null;
  /** It runs under `ask` at most, because a guest or a read-only seat is behind it. */
  lowered: boolean;
  usage: Usage | null;
  started_at: string;
  ended_at: string | null;
}

export interface TurnDetail extends TurnView {
  card: Card;
  /** The number of the last `turn.update` that `card` includes. */
  version: number;
  stderr: string;
}

/** A limit is null where there is none. `spent` includes the threads of delegated tasks. */
export interface BudgetView {
  thread_id: string;
  turns: number | null;
  time_ms: number | null;
  cost: number | null;
  spent: { turns: number; time_ms: number; cost: number; currency: string | null };
}

/** Whom a message would reach. `seat_id` is null for an adapter that it would seat, and for an MCP agent. */
export interface WakeView {
  handle: string;
  kind: "seat" | "new_seat" | "mcp";
  seat_id: string | null;
  adapter: string | null;
  /** The message addresses nobody, and this seat is the lead. */
  as_lead: boolean;
}

declare module "../bus/events.ts" {
  interface EventMap {
    "seat.changed": SeatView;
    "seat.removed": { thread_id: string; seat_id: string };
    "turn.started": TurnView;
    /** `version` counts 1, 2, 3 within a turn. After a gap, read the turn again. */
    "turn.update": { thread_id: string; turn_id: string; version: number; patches: CardPatch[] };
    "turn.ended": TurnView;
  }
}
