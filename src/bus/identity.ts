import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import type { Agents } from "./agents.ts";
import type { Agent, Caller } from "./context.ts";
import type { Presence } from "./presence.ts";
import { type ReadBookmark, type Signing, sameSecret } from "./signing.ts";

export const Credentials = v.object({
  agent_id: v.optional(v.string()),
  token: v.optional(v.string()),
  reply_token: v.optional(v.string()),
});

export type Credentials = v.InferOutput<typeof Credentials>;

export interface Identified {
  caller: Caller;
  bookmark?: ReadBookmark;
}

export type Identity = ReturnType<typeof createIdentity>;

export const sessionOf = (caller: Caller): string | undefined =>
  caller.kind === "operator" ? undefined : caller.session;

export const NEW_TOKEN = "For a new one, call msg_wait with thread_id, after_seq, agent_id, token and timeout_ms 0.";

export const invalidReplyToken = (why: string): ParleyError =>
  new ParleyError("ReplyTokenInvalidError", `This reply_token ${why}. ${NEW_TOKEN}`, { action: "CALL_MSG_WAIT" });

const invalidCredentials = (): ParleyError =>
  new ParleyError(
    "InvalidCredentials",
    "Wrong agent_id or token. Pass both as bus_connect gave them, or call bus_connect without them to join afresh.",
  );

/** Works out who is calling from the credentials in a call's arguments. */
export function createIdentity(agents: Agents, signing: Signing, presence: Presence) {
  function byCredentials(connection: Caller, { agent_id, token }: Credentials, proven?: Agent): Agent | undefined {
    const session = sessionOf(connection);
    const known = proven ?? (connection.kind === "agent" ? connection.agent : undefined);
    if (!agent_id && !token) return known ?? (session ? agents.aloneOn(session) : undefined);
    const agent = agent_id && agent_id !== known?.id ? agents.find(agent_id) : known;
    if (!agent) throw invalidCredentials();
    // Agents that share a session know each other's ids, so an id alone only serves an agent that has it to itself.
    const valid = token
      ? sameSecret(token, signing.agentToken(agent.id))
      : agent === known || (session !== undefined && agents.aloneOn(session)?.id === agent.id);
    if (!valid) throw invalidCredentials();
    return agent;
  }

  function identify(connection: Caller, credentials: Credentials): Identified {
    let bookmark: ReadBookmark | undefined;
    let holder: Agent | undefined;
    if (credentials.reply_token) {
      bookmark = signing.read(credentials.reply_token);
      if (!bookmark) throw invalidReplyToken("is not one that this bus gave out");
      holder = bookmark.agentKey ? agents.findByKey(bookmark.agentKey) : undefined;
    }
    const agent = byCredentials(connection, credentials, holder);
    if (holder && holder.id !== agent?.id) throw invalidReplyToken("belongs to another agent");
    if (!agent) return { caller: connection, bookmark };
    if (agent.kind === "mcp") presence.touch(agent.id);
    return { caller: { kind: "agent", agent, session: sessionOf(connection) }, bookmark };
  }

  return {
    identify,

    requireAgent(connection: Caller, credentials: Credentials): Agent {
      const { caller } = identify(connection, credentials);
      if (caller.kind === "agent") return caller.agent;
      throw new ParleyError("AUTHENTICATION_REQUIRED", "Pass the agent_id and token that bus_connect gave you.");
    },

    /** A bearer token for one agent, as a seat's program is given. */
    bearerOf: (agentId: string): string => `${agentId}.${signing.agentToken(agentId)}`,

    byBearer(bearer: string): Agent | undefined {
      const [agentId = "", token = ""] = bearer.split(".");
      return sameSecret(token, signing.agentToken(agentId)) ? agents.find(agentId) : undefined;
    },
  };
}
