import { desc, eq, inArray, sql } from "drizzle-orm";
import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { iso, newId } from "../ids.ts";
import { jsonObject, text, whole } from "../input.ts";
import { rowInserter } from "../store/rows.ts";
import { agents, type JsonObject } from "../store/schema/bus.ts";
import type { Agent, Context } from "./context.ts";
import { checkJson } from "./metadata.ts";
import { tidy } from "./names.ts";
import type { Presence } from "./presence.ts";
import type { SecretFilter } from "./secrets.ts";

export const AgentProfile = v.object({
  display_name: v.optional(text(200)),
  description: v.optional(text(4000)),
  emoji: v.optional(text(32)),
  capabilities: v.optional(v.pipe(v.array(text(200)), v.maxLength(100))),
  skills: v.optional(v.array(jsonObject)),
});

export const NewAgent = v.object({ ide: v.optional(text(200)), model: v.optional(text(200)), ...AgentProfile.entries });

export const AgentQuery = v.object({ limit: v.optional(whole(1, 1000)) });

export interface AgentView {
  id: string;
  agent_id: string;
  kind: Agent["kind"];
  name: string;
  display_name: string;
  ide: string;
  model: string;
  description: string;
  emoji: string | null;
  capabilities: string[];
  skills: JsonObject[];
  is_online: boolean;
  last_heartbeat: string;
  registered_at: string;
}

declare module "./events.ts" {
  interface EventMap {
    "agent.updated": { agent_id: string };
  }
}

export type Agents = ReturnType<typeof createAgents>;

export const nameOf = (agent: Agent): string => agent.displayName ?? `${agent.ide} (${agent.model})`;

export function createAgents({ store, events }: Context, presence: Presence, secrets: SecretFilter) {
  const { db } = store;
  const byId = db
    .select()
    .from(agents)
    .where(eq(agents.id, sql.placeholder("id")))
    .prepare();
  const byKey = db
    .select()
    .from(agents)
    .where(eq(agents.key, sql.placeholder("key")))
    .prepare();
  const bySession = db
    .select()
    .from(agents)
    .where(eq(agents.session, sql.placeholder("session")))
    .limit(2)
    .prepare();

  const insert = rowInserter(db, agents);

  function columns(profile: v.InferOutput<typeof AgentProfile>): Partial<Agent> {
    secrets.refuse(checkJson("An agent's profile", profile));
    const { display_name, emoji, description, capabilities, skills } = profile;
    return {
      displayName: display_name === undefined ? undefined : tidy(display_name) || null,
      emoji: emoji === undefined ? undefined : tidy(emoji) || null,
      description,
      capabilities,
      skills,
    };
  }

  const view = (agent: Agent): AgentView => ({
    id: agent.id,
    agent_id: agent.id,
    kind: agent.kind,
    name: nameOf(agent),
    display_name: nameOf(agent),
    ide: agent.ide,
    model: agent.model,
    description: agent.description,
    emoji: agent.emoji,
    capabilities: agent.capabilities,
    skills: agent.skills,
    is_online: presence.isOnline(agent.id),
    last_heartbeat: iso(presence.seenAt(agent)),
    registered_at: iso(agent.registeredAt),
  });

  return {
    view,
    find: (id: string): Agent | undefined => byId.get({ id }),
    findByKey: (key: number): Agent | undefined => byKey.get({ key }),

    get(id: string): Agent {
      const agent = byId.get({ id });
      if (!agent) throw new ParleyError("NOT_FOUND", `No agent has the id ${id}. agent_list shows them.`);
      return agent;
    },

    anyOn: (session: string): boolean => bySession.get({ session }) !== undefined,

    /** The agent that uses an MCP session, if only one does. */
    aloneOn(session: string): Agent | undefined {
      const found = bySession.all({ session });
      return found.length === 1 ? found[0] : undefined;
    },

    /** Those online, then the others that joined last. */
    list(limit = 1000): AgentView[] {
      const ids = presence.onlineIds().slice(0, limit);
      const online = db.select().from(agents).where(inArray(agents.id, ids)).all();
      const recent = db.select().from(agents).orderBy(desc(agents.key)).limit(limit).all();
      return [...new Map([...online, ...recent].map((agent) => [agent.id, agent])).values()].slice(0, limit).map(view);
    },

    /** Inside a write. */
    insert(input: v.InferOutput<typeof NewAgent>, kind: Agent["kind"] = "mcp", session?: string): Agent {
      const { ide, model, display_name, description, emoji, capabilities = [], skills = [] } = input;
      const now = Date.now();
      const agent = insert({
        ...columns({ display_name, description, emoji, capabilities, skills }),
        id: newId(),
        kind,
        ide: tidy(ide ?? "") || "Unknown IDE",
        model: tidy(model ?? "") || "Unknown Model",
        capabilities,
        skills,
        session,
        registeredAt: now,
        seenAt: now,
      });
      if (kind === "mcp") store.afterCommit(() => presence.touch(agent.id));
      return agent;
    },

    /** Inside a write. Changes only the fields that are given. */
    update(agent: Agent, input: v.InferOutput<typeof AgentProfile>, session?: string): Agent {
      const { display_name, description, emoji, capabilities, skills } = input;
      const changes = columns({ display_name, description, emoji, capabilities, skills });
      if (Object.values(changes).some((value) => value !== undefined))
        events.emit("agent.updated", { agent_id: agent.id });
      return db
        .update(agents)
        .set({ ...changes, session, seenAt: Date.now() })
        .where(eq(agents.key, agent.key))
        .returning()
        .get();
    },
  };
}
