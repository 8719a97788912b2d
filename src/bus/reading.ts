import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { described, whole } from "../input.ts";
import { LIMITS } from "../limits.ts";
import { PRIORITIES } from "../store/schema/bus.ts";
import type { Caller, Context, Message, Thread } from "./context.ts";
import type { Coordinator } from "./coordinator.ts";
import { agentIdOf, checkSeq, type Deliveries, type Delivery } from "./delivery.ts";
import { Credentials } from "./identity.ts";
import { addressees, type Members } from "./members.ts";
import type { Messages } from "./messages.ts";
import { fold } from "./names.ts";
import type { PageQuery, Pages } from "./pages.ts";
import type { Presence } from "./presence.ts";
import { isOpen, type Threads } from "./threads.ts";
import type { Waiting, WakeReason } from "./waiting.ts";

export const Wait = v.object({
  ...Credentials.entries,
  thread_id: v.optional(v.string()),
  after_seq: v.optional(whole()),
  timeout_ms: v.optional(whole()),
  for_agent: v.optional(described(v.string(), "Return once this agent is addressed or a person writes")),
});

export const ListMessages = v.object({
  thread_id: v.optional(v.string()),
  reply_token: v.optional(v.string()),
  after_seq: v.optional(whole()),
  before_seq: v.optional(whole()),
  newest: v.optional(described(v.boolean(), "The last page instead of the first")),
  limit: v.optional(whole()),
  priority: v.optional(v.picklist(PRIORITIES)),
  include_system_prompt: v.optional(v.boolean()),
});

/** The first page unless `newest` or `before_seq` asks to read backwards. */
export function pageQuery({ after_seq, before_seq, newest, priority }: v.InferOutput<typeof ListMessages>): PageQuery {
  // Some models fill in every argument, with 0 for "none".
  const before = before_seq || undefined;
  return { after: newest && !after_seq ? undefined : (after_seq ?? (before ? undefined : 0)), before, priority };
}

interface Parts {
  threads: Threads;
  members: Members;
  messages: Messages;
  pages: Pages;
  deliveries: Deliveries;
  waiting: Waiting;
  presence: Presence;
  coordinator: Coordinator;
}

export function createWait(
  { store, config }: Context,
  { threads, members, messages, pages, deliveries, waiting, presence, coordinator }: Parts,
) {
  let latest: { key: number; names: Set<string> } | undefined;

  /** The ids and folded handles of a message's addressees. All who wait ask about a new message in the same tick. */
  function namesIn({ key, seq }: Message, thread: Thread): Set<string> {
    if (latest?.key === key) return latest.names;
    // A page holds only the start of a long message.
    const message = messages.at(thread, seq) as Message;
    const repliedTo = message.replyToSeq === null ? undefined : messages.at(thread, message.replyToSeq)?.authorId;
    const named = addressees(message, members.list(thread), repliedTo);
    latest = { key, names: new Set(named.flatMap(({ agent, handle }) => [agent.id, fold(handle)])) };
    setImmediate(() => {
      latest = undefined;
    });
    return latest.names;
  }

  /** Whether a message ends a wait that has `for_agent`. A person's and the bus's own always do. */
  function concerns(message: Message, thread: Thread, target: string): boolean {
    if (message.authorKind !== "mcp" && message.authorKind !== "seat") return true;
    const name = fold(target).replace(/^@/, "");
    if (fold(message.metadata?.handoff_target ?? "") === name) return true;
    return namesIn(message, thread).has(name);
  }

  /** Waits for others' messages. It changes nothing, so a reply that is lost can be asked for again. */
  return async function wait(
    connection: Caller,
    input: v.InferOutput<typeof Wait>,
    signal?: AbortSignal,
  ): Promise<Delivery> {
    let { caller, bookmark, thread } = deliveries.place(connection, input);
    checkSeq("after_seq", input.after_seq, thread);
    if (caller.kind === "agent" && !members.find(thread, caller.agent)) {
      const { agent } = caller;
      await store.write(() => members.join(threads.getByKey(thread.key), agent));
      thread = threads.getByKey(thread.key);
    }
    const agentId = agentIdOf(caller);
    const after = input.after_seq ?? bookmark?.seq ?? 0;
    const who = {
      agentId,
      enteredAt: Date.now(),
      timeoutMs: Math.min(input.timeout_ms ?? config.waitTimeout * 1000, LIMITS.waitMs),
    };
    const release = agentId ? presence.hold(agentId) : undefined;
    try {
      let checked = after;
      for (let woken: WakeReason = "change"; ; ) {
        const page = pages.read(thread, { after, except: agentId });
        const { for_agent: target } = input;
        const isNews = page.messages.some(
          (message) => !target || (message.seq > checked && concerns(message, thread, target)),
        );
        if (isNews || page.hasMore || woken !== "change" || !isOpen(thread)) {
          if (agentId && isNews) coordinator.active(thread, agentId);
          // Waiting after a refusal, as AgentChatBus's prompts tell agents to, keeps the right to be accepted.
          return deliveries.deliver(caller, thread, page, bookmark?.excused);
        }
        checked = page.upTo;
        if (agentId) coordinator.waiting(thread, agentId);
        woken = await waiting.until(thread, who, signal);
        if (woken === "kicked")
          throw new ParleyError("FORBIDDEN", "You were removed from the bus. Stop waiting, and tell your user.", {
            kicked: true,
          });
        thread = threads.getByKey(thread.key);
      }
    } finally {
      release?.();
    }
  };
}
