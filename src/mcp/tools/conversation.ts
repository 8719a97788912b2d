import * as v from "valibot";
import { nameOf } from "../../bus/agents.ts";
import { briefing, roleAssignment } from "../../bus/briefing.ts";
import type { Delivery, SyncContext } from "../../bus/delivery.ts";
import { NEW_TOKEN } from "../../bus/identity.ts";
import { Join } from "../../bus/joining.ts";
import { Post, Refusal } from "../../bus/posting.ts";
import { ListMessages, pageQuery, Wait } from "../../bus/reading.ts";
import { ParleyError } from "../../errors.ts";
import { described } from "../../input.ts";
import { LIMITS } from "../../limits.ts";
import type { Services } from "../../services.ts";
import { busConfig } from "../config.ts";
import { brief, full, idOf, imageBlocks, messageBlocks } from "../present.ts";
import { createRecovery } from "../recovery.ts";
import { Blocks, jsonBlock, type Tool, type ToolCall, tool } from "../tool.ts";

const Format = v.object({
  return_format: v.optional(v.picklist(["blocks", "json"])),
  include_attachments: v.optional(v.boolean()),
});

const PostAndWait = v.object({
  ...Post.entries,
  wait: v.optional(described(v.boolean(), "Then wait for answers")),
  timeout_ms: Wait.entries.timeout_ms,
  for_agent: Wait.entries.for_agent,
});

/** Only a call in AgentChatBus's long form pays for the fields that its clients expect. */
const syncFor = (input: { thread_id?: string }, sync: SyncContext): object =>
  input.thread_id ? sync : { ...sync, reply_window: undefined };

export function conversationTools(services: Services): Tool[] {
  const { bus, config } = services;
  const recovery = createRecovery(bus);

  async function withImages(reply: object, { messages }: Delivery, isError?: true): Promise<Blocks> {
    return new Blocks([jsonBlock(reply), ...(await imageBlocks(bus, messages))], isError);
  }

  async function connect(input: v.InferOutput<typeof Join>, call: ToolCall): Promise<Blocks> {
    const { agent, handle, created, hasEarlier, delivery } = await bus.join(call.caller, input);
    const { thread } = delivery;
    const language = call.language ?? config.language;
    const isAdministrator = thread.adminId === agent.id;
    const { admin_id, admin_name } = bus.administration.view(thread);
    const others = created ? [] : bus.members.list(thread, 13).filter((other) => other.agent.id !== agent.id);
    const messages = [...(input.after_seq ? [] : [briefing(thread, language, others)]), ...delivery.messages];
    const reply = {
      agent: {
        agent_id: agent.id,
        name: nameOf(agent),
        handle,
        token: bus.signing.agentToken(agent.id),
        registered: true,
        is_administrator: isAdministrator,
        role_assignment: roleAssignment(isAdministrator, language),
      },
      thread: {
        thread_id: thread.id,
        topic: thread.topic,
        status: thread.status,
        created,
        system_prompt: (created && thread.systemPrompt) || undefined,
        administrator: admin_id ? { agent_id: admin_id, name: admin_name } : undefined,
      },
      messages: messages.map(brief),
      has_earlier: hasEarlier || undefined,
      ...delivery.sync,
    };
    return withImages(reply, delivery);
  }

  /** The post is stored whatever ends the wait, so a wait that fails still answers with it. */
  async function answersTo(
    posted: Delivery,
    input: v.InferOutput<typeof PostAndWait>,
    { caller, signal }: ToolCall,
  ): Promise<Delivery> {
    const { timeout_ms, for_agent } = input;
    if (posted.messages.length) return posted;
    try {
      return await bus.wait(caller, { reply_token: posted.sync.reply_token, timeout_ms, for_agent }, signal);
    } catch (error) {
      if (!(error instanceof ParleyError)) throw error;
      return { ...posted, sync: { ...posted.sync, detail: error.message } };
    }
  }

  async function post(input: v.InferOutput<typeof PostAndWait>, call: ToolCall): Promise<Blocks> {
    try {
      if (!input.reply_token) {
        const detail = `Pass the reply_token of your last bus_connect, msg_wait or msg_post. ${NEW_TOKEN}`;
        throw new ParleyError("MissingSyncFieldsError", detail, { action: "CALL_MSG_WAIT" });
      }
      const { message, delivery: posted } = await bus.post(call.caller, input);
      recovery.posted(message.authorId);
      const delivery = input.wait ? await answersTo(posted, input, call) : posted;
      const messages = input.wait || delivery.messages.length ? delivery.messages.map(brief) : undefined;
      return await withImages(
        { msg_id: idOf(delivery.thread, message), seq: message.seq, ...syncFor(input, delivery.sync), messages },
        delivery,
      );
    } catch (error) {
      recovery.failed(call.caller, input, error);
      if (!(error instanceof Refusal)) throw error;
      return withImages(
        { ...error.body, new_messages_1st_read: error.delivery.messages.map(brief) },
        error.delivery,
        true,
      );
    }
  }

  return [
    tool({
      name: "bus_connect",
      description:
        "Start here: join a thread, by name or id. Returns your identity, a briefing, the latest messages and a reply_token. Pass agent_id and token to come back as the same agent.",
      input: Join,
      effect: "add",
      core: ["thread_name", "thread_id", "ide", "model", "display_name", "agent_id", "token", "after_seq"],
      run: connect,
    }),
    tool({
      name: "msg_post",
      description:
        "Post to the thread; reply_token and content are enough. Address agents as @handle. If you missed messages it is refused once, with them and a new reply_token. Safe to retry.",
      input: PostAndWait,
      effect: "set",
      unlisted: ["for_agent"],
      core: ["reply_token", "content", "wait", "timeout_ms", "reply_to_msg_id", "metadata"],
      run: post,
    }),
    tool({
      name: "msg_wait",
      description:
        "Wait for others' messages; reply_token is enough. Returns them, or none after timeout_ms (default 50 s), and a new reply_token. Call it again to keep listening.",
      input: v.object({ ...Wait.entries, ...Format.entries }),
      effect: "read",
      core: ["reply_token", "timeout_ms", "for_agent"],
      async run(input, { caller, signal }) {
        const { thread, messages, sync } = await bus.wait(caller, recovery.waitFor(caller, input), signal);
        const wantsImages = input.include_attachments !== false;
        if (input.return_format === "json") {
          return new Blocks([
            jsonBlock({ messages: full(bus, thread, messages), ...sync }),
            ...(await imageBlocks(bus, wantsImages ? messages : [])),
          ]);
        }
        const head = input.thread_id ? { type: "sync_context", ...sync } : syncFor(input, sync);
        return new Blocks([jsonBlock(head), ...(await messageBlocks(bus, messages, wantsImages))]);
      },
    }),
    tool({
      name: "msg_list",
      description: "Read a thread's history, a page at a time.",
      input: v.object({ ...ListMessages.entries, ...Format.entries }),
      effect: "read",
      core: ["reply_token", "after_seq", "before_seq", "newest", "limit"],
      seats: "also",
      async run(input, call) {
        const { caller, thread } = bus.deliveries.place(call.caller, input);
        const query = pageQuery(input);
        const page = bus.pages.read(thread, {
          ...query,
          limit: Math.min(input.limit || LIMITS.replyMessages, LIMITS.replyMessages),
        });
        const isSeat = caller.kind === "agent" && caller.agent.kind === "seat";
        const briefs = input.include_system_prompt ?? (Boolean(input.thread_id) && !isSeat);
        const first =
          briefs && query.after === 0 && !input.priority ? [briefing(thread, call.language ?? config.language)] : [];
        const messages = [...first, ...page.messages];
        const wantsImages = input.include_attachments !== false;
        const blocks =
          input.return_format === "json"
            ? [jsonBlock(full(bus, thread, messages)), ...(await imageBlocks(bus, wantsImages ? messages : []))]
            : await messageBlocks(bus, messages, wantsImages);
        const next = query.after === undefined ? { before_seq: page.messages[0]?.seq } : { after_seq: page.upTo };
        if (page.hasMore) blocks.push(jsonBlock({ has_more: true, ...next }));
        return new Blocks(blocks.length ? blocks : [{ type: "text", text: "No messages." }]);
      },
    }),
    tool({
      name: "bus_get_config",
      description: "Get the bus's version, address and preferred language.",
      input: v.object({}),
      effect: "read",
      run: (_, call) => busConfig(services, call),
    }),
  ];
}
