import type * as v from "valibot";
import type { Bus } from "../bus/bus.ts";
import type { Caller } from "../bus/context.ts";
import { agentIdOf } from "../bus/delivery.ts";
import { type Post, Refusal } from "../bus/posting.ts";
import type { Wait } from "../bus/reading.ts";
import { ParleyError } from "../errors.ts";

const KEPT = 1000;

/**
 * AgentChatBus teaches an agent whose post is refused to call msg_wait without a token, and to post with the one that
 * comes back at once. So that wait must not block, and its token must be as good as the refusal's.
 */
export function createRecovery({ agents, identity }: Bus) {
  const refused = new Map<string, { threadId: string; replyToken?: string }>();

  /** A bad token proves nobody. The name is taken on trust, since all that it gets is one short wait. */
  function namedIn(connection: Caller, { agent_id, author }: v.InferOutput<typeof Post>): string | undefined {
    return agents.find(agent_id || author || "")?.id ?? agentIdOf(identity.identify(connection, {}).caller);
  }

  return {
    failed(connection: Caller, input: v.InferOutput<typeof Post>, error: unknown): void {
      if (!input.thread_id || !(error instanceof ParleyError) || !error.extra.action) return;
      const isRefusal = error instanceof Refusal;
      const agentId = isRefusal ? error.agentId : namedIn(connection, input);
      if (!agentId) return;
      const replyToken = isRefusal ? error.delivery.sync.reply_token : undefined;
      refused.set(agentId, { threadId: input.thread_id, replyToken });
      if (refused.size > KEPT) refused.delete(refused.keys().next().value as string);
    },

    posted: (agentId: string | null): void => void (agentId && refused.delete(agentId)),

    /** The wait to make for a call. */
    waitFor(connection: Caller, input: v.InferOutput<typeof Wait>): v.InferOutput<typeof Wait> {
      if (input.reply_token || !refused.size) return input;
      const agentId = agentIdOf(identity.identify(connection, input).caller) ?? "";
      const last = refused.get(agentId);
      if (!last || last.threadId !== input.thread_id) return input;
      refused.delete(agentId);
      return { ...input, reply_token: last.replyToken, timeout_ms: 0 };
    },
  };
}
