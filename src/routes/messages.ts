import * as v from "valibot";
import { briefing } from "../bus/briefing.ts";
import { Edit, HistoryQuery } from "../bus/edits.ts";
import { messageView } from "../bus/message-view.ts";
import { MessageRef } from "../bus/messages.ts";
import { Post, Refusal } from "../bus/posting.ts";
import { React } from "../bus/reactions.ts";
import { ListMessages, pageQuery } from "../bus/reading.ts";
import { Search } from "../bus/search.ts";
import { ParleyError } from "../errors.ts";
import { described } from "../input.ts";
import { LIMITS } from "../limits.ts";
import type { Services } from "../services.ts";
import { callerAs } from "./caller.ts";
import { type Call, chat, type Route } from "./route.ts";

const RestPost = v.object({
  ...Post.entries,
  images: v.optional(described(v.array(v.unknown()), "The same as metadata.attachments")),
});
const RestEdit = v.object({
  ...v.omit(Edit, ["new_content"]).entries,
  content: Edit.entries.new_content,
  edited_by: v.optional(described(v.string(), "The author's id, with its token in X-Agent-Token")),
});
const RestSearch = v.object({ ...v.omit(Search, ["query"]).entries, q: Search.entries.query });

const PAGE = { usual: 200, most: 1000, bytes: 8 * LIMITS.messageBytes };

export function messageRoutes({ bus, config }: Services): Route[] {
  const { messages, reactions, deliveries } = bus;
  const locate = (input: v.InferOutput<typeof MessageRef>, { caller }: Call) =>
    messages.get(caller, input.message_id, deliveries.locate(caller, input).thread);
  const viewOf = (input: v.InferOutput<typeof MessageRef>, call: Call) => {
    const { thread, message } = locate(input, call);
    return reactions.views(thread, [message])[0];
  };

  async function post({ images, ...input }: v.InferOutput<typeof RestPost>, call: Call) {
    if (images) input.metadata = { ...input.metadata, images };
    try {
      const { message, delivery } = await bus.post(callerAs(bus, call, input.agent_id ?? input.author), input);
      const missed = delivery.messages.length > 0 && { messages: reactions.views(delivery.thread, delivery.messages) };
      return { ...messageView(delivery.thread, message), ...delivery.sync, ...missed };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { thread, messages: missed } = error.delivery;
      throw new ParleyError(error.code, error.message, {
        ...error.extra,
        new_messages_1st_read: reactions.views(thread, missed),
      });
    }
  }

  return [
    chat(
      "GET /api/threads/:thread_id/messages",
      "List messages, oldest first: 200 by default, at most 1,000 or 8 MiB. The X-Has-More header says if there are more.",
      ListMessages,
      (input, call) => {
        const { caller, thread } = deliveries.place(call.caller, input);
        const limit = Math.min(input.limit || PAGE.usual, PAGE.most);
        const page = bus.pages.read(thread, {
          ...pageQuery(input),
          limit,
          bytes: PAGE.bytes,
          forOperator: caller.kind === "operator",
        });
        const prompt =
          input.include_system_prompt && !input.after_seq
            ? [messageView(thread, briefing(thread, config.language))]
            : [];
        return Response.json([...prompt, ...reactions.views(thread, page.messages)], {
          headers: { "x-has-more": String(page.hasMore) },
        });
      },
    ),
    chat(
      "POST /api/threads/:thread_id/messages",
      "Post as the operator, as an agent with its credential, or as a guest.",
      RestPost,
      post,
      { status: 201 },
    ),
    chat("GET /api/messages/:message_id", "Get a message.", MessageRef, viewOf),
    chat("PUT /api/messages/:message_id", "Edit a message, as its author or the operator.", RestEdit, (input, call) =>
      bus.edits.edit(callerAs(bus, call, input.agent_id ?? input.edited_by), {
        ...input,
        agent_id: input.agent_id ?? (input.token && input.edited_by),
        new_content: input.content,
      }),
    ),
    chat("GET /api/messages/:message_id/history", "List a message's earlier texts.", HistoryQuery, (input, call) =>
      bus.edits.history(locate(input, call), input.before_version),
    ),
    chat("GET /api/messages/:message_id/reactions", "List a message's reactions.", MessageRef, (input, call) => {
      const view = viewOf(input, call);
      return { message_id: view?.id, reactions: view?.reactions };
    }),
    chat(
      "POST /api/messages/:message_id/reactions",
      "Add a reaction.",
      React,
      (input, { caller }) => reactions.add(caller, input),
      { status: 201 },
    ),
    chat("DELETE /api/messages/:message_id/reactions/:reaction", "Remove a reaction.", React, (input, { caller }) =>
      reactions.remove(caller, input),
    ),
    chat(
      "GET /api/search",
      "Search messages, best match first: 50 by default, at most 200.",
      RestSearch,
      (input, { caller }) => bus.search(caller, { ...input, query: input.q }),
    ),
  ];
}
