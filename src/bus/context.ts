import type { Config } from "../config.ts";
import type { Home } from "../home.ts";
import type { Log } from "../log.ts";
import type { Store } from "../store/open.ts";
import type { agents, members, messages, threads } from "../store/schema/bus.ts";
import type { Events } from "./events.ts";

/** What every part of the bus is given. */
export interface Context {
  store: Store;
  events: Events;
  config: Config;
  home: Home;
  log: Log;
}

export type Agent = typeof agents.$inferSelect;
export type Thread = typeof threads.$inferSelect;
export type Member = typeof members.$inferSelect;
export type Message = typeof messages.$inferSelect;

/** Who is calling. `session` is the MCP session that the call came over. */
export type Caller =
  | { kind: "operator" }
  | { kind: "agent"; agent: Agent; session?: string }
  | { kind: "guest"; session?: string; overMcp?: true };

export const OPERATOR: Caller = { kind: "operator" };
export const GUEST: Caller = { kind: "guest" };
