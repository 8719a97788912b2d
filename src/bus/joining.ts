import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { described, text, whole } from "../input.ts";
import { type Agents, NewAgent } from "./agents.ts";
import type { Agent, Caller, Context } from "./context.ts";
import { checkSeq, type Deliveries, type Delivery } from "./delivery.ts";
import { Credentials, type Identity, sessionOf } from "./identity.ts";
import type { Members } from "./members.ts";
import type { Pages } from "./pages.ts";
import { NewThread, type Threads, TOPIC_LENGTH } from "./threads.ts";

export const Join = v.object({
  thread_name: v.optional(described(text(TOPIC_LENGTH), "Created if no open thread has it")),
  thread_id: v.optional(v.string()),
  ...NewAgent.entries,
  agent_id: Credentials.entries.agent_id,
  token: Credentials.entries.token,
  after_seq: v.optional(whole()),
  system_prompt: NewThread.entries.system_prompt,
  template: NewThread.entries.template,
});

export interface Joined {
  agent: Agent;
  handle: string;
  created: boolean;
  /** The newest page was returned, and there are messages before it. */
  hasEarlier: boolean;
  delivery: Delivery;
}

interface Parts {
  agents: Agents;
  identity: Identity;
  threads: Threads;
  members: Members;
  pages: Pages;
  deliveries: Deliveries;
}

/** Registers or resumes an agent and puts it in a thread, all in one commit. */
export function createJoin({ store }: Context, { agents, identity, threads, members, pages, deliveries }: Parts) {
  return (connection: Caller, input: v.InferOutput<typeof Join>): Promise<Joined> =>
    store.write(() => {
      const { thread_id, thread_name: topic, after_seq: after } = input;
      if (!thread_id && !topic?.trim())
        throw new ParleyError("INVALID_ARGUMENT", "Pass thread_name, or thread_id.", { field: "thread_name" });
      const session = sessionOf(connection);
      // Without credentials it is a new agent, even on a session that has one: IDE tabs share their connection.
      const resumes = input.agent_id || input.token || connection.kind === "agent";
      const agent = resumes
        ? agents.update(identity.requireAgent(connection, input), input, session)
        : agents.insert(input, "mcp", session);
      const found = thread_id ? threads.get(thread_id) : threads.findByName(topic as string);
      const thread = found ?? threads.insert({ ...input, topic: topic as string }, { adminId: agent.id });
      checkSeq("after_seq", found && after, thread);
      const { handle } = members.join(thread, agent);
      const page = pages.read(thread, { after });
      const hasEarlier = after === undefined && page.hasMore;
      const delivery = deliveries.deliver({ kind: "agent", agent }, thread, {
        ...page,
        hasMore: page.hasMore && !hasEarlier,
      });
      return { agent, handle, created: !found, hasEarlier, delivery };
    });
}
