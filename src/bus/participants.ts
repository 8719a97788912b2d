import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { iso } from "../ids.ts";
import { AgentProfile, type Agents, type AgentView, type NewAgent } from "./agents.ts";
import type { Agent, Caller, Context, Thread } from "./context.ts";
import { Credentials, type Identity, sessionOf } from "./identity.ts";
import type { Members, Participant } from "./members.ts";
import type { Presence } from "./presence.ts";
import type { Signing } from "./signing.ts";
import type { Threads } from "./threads.ts";
import type { Waiting } from "./waiting.ts";

export const AgentLogin = v.pick(Credentials, ["agent_id", "token"]);
export const UpdateAgent = v.object({ ...AgentLogin.entries, ...AgentProfile.entries });
export const Typing = v.object({ thread_id: v.string(), agent_id: v.string(), is_typing: v.boolean() });

export interface ParticipantView extends AgentView {
  handle: string;
  /** An MCP agent that is online and not waiting counts as working. */
  status: "working" | "waiting" | "idle" | "offline";
  is_administrator: boolean;
}

export interface WaitState {
  thread_id: string;
  agents_waiting: { agent_id: string | null; entered_at: string; timeout_ms: number }[];
  count: number;
}

declare module "./events.ts" {
  interface EventMap {
    "agent.typing": { thread_id: string; agent_id: string; is_typing: boolean };
  }
}

interface Parts {
  agents: Agents;
  identity: Identity;
  signing: Signing;
  threads: Threads;
  members: Members;
  presence: Presence;
  waiting: Waiting;
}

const LISTED = 500;

/** What agents do about themselves, and what others see of them. */
export function createParticipants(
  { store, events }: Context,
  { agents, identity, signing, threads, members, presence, waiting }: Parts,
) {
  function kick(agent: Agent): number {
    const interrupted = waiting.kick(agent.id);
    presence.drop(agent.id);
    return interrupted;
  }

  return {
    async register(connection: Caller, input: v.InferOutput<typeof NewAgent>): Promise<AgentView & { token: string }> {
      const agent = await store.write(() => agents.insert(input, "mcp", sessionOf(connection)));
      return { ...agents.view(agent), is_online: true, token: signing.agentToken(agent.id) };
    },

    /** Also how an agent resumes, since it ties the agent to the session that it calls on. */
    async update(connection: Caller, input: v.InferOutput<typeof UpdateAgent>): Promise<AgentView> {
      const agent = identity.requireAgent(connection, input);
      return agents.view(await store.write(() => agents.update(agent, input, sessionOf(connection))));
    },

    /** Leaves every thread and goes offline. The agent's messages stay, and its token still resumes it. */
    async unregister(connection: Caller, input: Credentials): Promise<void> {
      const agent = identity.requireAgent(connection, input);
      if (agent.kind === "seat") throw new ParleyError("FORBIDDEN", "A seat is removed by the operator.");
      await store.write(() => {
        for (const key of members.threadKeysOf(agent)) members.leave(threads.findByKey(key) as Thread, agent);
      });
      kick(agent);
    },

    /** Ends an agent's waits and shows it as offline. Returns how many waits there were. */
    kick: (agentId: string): number => kick(agents.get(agentId)),

    typing({ thread_id, agent_id, is_typing }: v.InferOutput<typeof Typing>): void {
      events.emit("agent.typing", {
        thread_id: threads.get(thread_id).id,
        agent_id: agents.get(agent_id).id,
        is_typing,
      });
    },

    /** Past `limit`, those left out are the oldest of the offline agents, then of the online ones. */
    list(thread: Thread, limit = LISTED): ParticipantView[] {
      const all = members.list(thread);
      const rank = ({ agent }: Participant): number =>
        agent.kind === "seat" || agent.id === thread.adminId ? 2 : Number(presence.isOnline(agent.id));
      const shown = new Set(all.toSorted((a, b) => rank(a) - rank(b)).slice(-limit));
      const waiters = new Set(waiting.in(thread.id).map(({ agentId }) => agentId));
      return all
        .filter((each) => shown.has(each))
        .map(({ agent, handle }) => {
          const view = agents.view(agents.get(agent.id));
          const seat = presence.isWorking(agent.id) ? "working" : "idle";
          const mcp = waiters.has(agent.id) ? "waiting" : view.is_online ? "working" : "offline";
          return {
            ...view,
            handle,
            status: agent.kind === "seat" ? seat : mcp,
            is_administrator: agent.id === thread.adminId,
          };
        });
    },

    waitState(thread: Thread): WaitState {
      const agents_waiting = waiting.in(thread.id).map(({ agentId, enteredAt, timeoutMs }) => ({
        agent_id: agentId ?? null,
        entered_at: iso(enteredAt),
        timeout_ms: timeoutMs,
      }));
      return { thread_id: thread.id, agents_waiting, count: agents_waiting.length };
    },
  };
}
