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
