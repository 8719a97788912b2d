import { and, eq, inArray, sql } from "drizzle-orm";
import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { iso, newId } from "../ids.ts";
import { words } from "../input.ts";
import { reactions } from "../store/schema/bus.ts";
import { type Agents, nameOf } from "./agents.ts";
import type { Caller, Context, Message, Thread } from "./context.ts";
import type { Deliveries } from "./delivery.ts";
import { Credentials } from "./identity.ts";
import type { Members } from "./members.ts";
import { type MessageView, messageId, messageView } from "./message-view.ts";
import { MessageRef, type Messages } from "./messages.ts";
import { tidy } from "./names.ts";

export const React = v.object({ ...MessageRef.entries, reaction: words(64), ...Credentials.entries });

export interface ReactionView {
  id: string;
  reaction_id: string;
  message_id: string;
  agent_id: string;
  agent_name: string;
  reaction: string;
  created_at: string;
}

declare module "./events.ts" {
  interface EventMap {
    "msg.react": ReactionView & { thread_id: string };
    "msg.unreact": ReactionView & { thread_id: string };
  }
}

interface Parts {
  agents: Agents;
  members: Members;
  messages: Messages;
  deliveries: Deliveries;
}

const PER_MESSAGE = 200;

export type Reactions = ReturnType<typeof createReactions>;

const view = (row: typeof reactions.$inferSelect, message_id: string): ReactionView => ({
  id: row.id,
  reaction_id: row.id,
  message_id,
  agent_id: row.agentId,
  agent_name: row.agentName,
  reaction: row.reaction,
  created_at: iso(row.createdAt),
});

export function createReactions({ store, events }: Context, { agents, members, messages, deliveries }: Parts) {
  const { db } = store;
  const ofMessages = db
    .select()
    .from(reactions)
    .where(inArray(reactions.messageKey, sql`(select value from json_each(${sql.placeholder("keys")}))`))
    .orderBy(reactions.createdAt)
    .prepare();

  /** As in AgentChatBus, a bare `agent_id` is enough to react as an agent, though never as the operator. */
  function resolve(connection: Caller, input: v.InferOutput<typeof React>) {
    const isBare = !input.token && !input.reply_token && connection.kind !== "agent";
    const { caller, thread: within } = deliveries.locate(connection, isBare ? { thread_id: input.thread_id } : input);
    const { thread, message } = messages.get(caller, input.message_id, within);
    const label = isBare && caller.kind !== "operator" ? tidy(input.agent_id ?? "").slice(0, 100) : "";
    const agent = label ? agents.find(label) : caller.kind === "agent" ? caller.agent : undefined;
    const guest = !label || label === "operator" ? "guest" : label;
    const who = agent
      ? { agentId: agent.id, agentName: members.find(thread, agent)?.handle ?? nameOf(agent) }
      : caller.kind === "operator"
        ? { agentId: "operator", agentName: "operator" }
        : { agentId: guest, agentName: guest === "guest" ? guest : `${guest} (guest)` };
    const row = { messageKey: message.key, ...who, reaction: tidy(input.reaction).normalize() };
    const same = and(
      eq(reactions.messageKey, row.messageKey),
      eq(reactions.agentId, row.agentId),
      eq(reactions.reaction, row.reaction),
    );
    return { thread, row, same, id: messageId(thread, message.seq), audience: { operatorOnly: message.humanOnly } };
  }

  return {
    /** Messages as the REST API shows them, with their reactions. */
    views(thread: Thread, page: Message[]): MessageView[] {
      const rows = Map.groupBy(
        ofMessages.all({ keys: JSON.stringify(page.map(({ key }) => key)) }),
        (row) => row.messageKey,
      );
      return page.map((message) =>
        messageView(
          thread,
          message,
          rows.get(message.key)?.map((row) => view(row, messageId(thread, message.seq))),
        ),
      );
    },

    add: (connection: Caller, input: v.InferOutput<typeof React>): Promise<ReactionView> =>
      store.write(() => {
        const { thread, row, same, id, audience } = resolve(connection, input);
        const existing = db.select().from(reactions).where(same).get();
        if (existing) return view(existing, id);
        if (ofMessages.all({ keys: `[${row.messageKey}]` }).length >= PER_MESSAGE) {
          throw new ParleyError("TOO_LARGE", `A message is limited to ${PER_MESSAGE} reactions. Reply to it instead.`);
        }
        const added = view(
          db
            .insert(reactions)
            .values({ ...row, id: newId(12), createdAt: Date.now() })
            .returning()
            .get(),
          id,
        );
        events.emit("msg.react", { ...added, thread_id: thread.id }, audience);
        return added;
      }),

    remove: (
      connection: Caller,
      input: v.InferOutput<typeof React>,
    ): Promise<{ removed: boolean; message_id: string; reaction: string; agent_id: string }> =>
      store.write(() => {
        const { thread, row, same, id, audience } = resolve(connection, input);
        const gone = db.delete(reactions).where(same).returning().get();
        if (gone) events.emit("msg.unreact", { ...view(gone, id), thread_id: thread.id }, audience);
        return { removed: gone !== undefined, message_id: id, reaction: row.reaction, agent_id: row.agentId };
      }),
  };
}
