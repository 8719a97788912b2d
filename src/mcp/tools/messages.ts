import * as v from "valibot";
import type { Caller } from "../../bus/context.ts";
import { Edit } from "../../bus/edits.ts";
import { type Located, MessageRef } from "../../bus/messages.ts";
import { slice } from "../../bus/pages.ts";
import { React } from "../../bus/reactions.ts";
import { Search } from "../../bus/search.ts";
import { described, whole } from "../../input.ts";
import { cutToBytes, LIMITS } from "../../limits.ts";
import type { Services } from "../../services.ts";
import { full, imageBlocks } from "../present.ts";
import { Blocks, jsonBlock, type Tool, tool } from "../tool.ts";

const Ref = v.object({ ...MessageRef.entries, reply_token: v.optional(v.string()) });

export function messageTools({ bus }: Services): Tool[] {
  const find = (input: v.InferOutput<typeof Ref>, caller: Caller): Located | undefined =>
    bus.messages.find(caller, input.message_id, bus.deliveries.locate(caller, input).thread);

  return [
    tool({
      name: "msg_get",
      description: "Get one message, or the rest of one that was cut.",
      input: v.object({ ...Ref.entries, offset: v.optional(described(whole(), "Where in the text to go on")) }),
      effect: "read",
      core: ["message_id", "reply_token", "offset"],
      seats: "also",
      async run(input, { caller }) {
        const found = find(input, caller);
        if (!found) return { found: false, message: null };
        const { text, next } = slice(found.message.content, input.offset ?? 0);
        const [message] = full(bus, found.thread, [{ ...found.message, content: text }]);
        const images = await imageBlocks(bus, input.offset ? [] : [found.message]);
        return new Blocks([jsonBlock({ found: true, message, next_offset: next }), ...images]);
      },
    }),
    tool({
      name: "msg_search",
      description: "Search messages, best match first.",
      input: Search,
      effect: "read",
      core: ["query", "thread_id", "limit"],
      seats: "also",
      async run(input, { caller }) {
        const found = await bus.search(caller, { ...input, limit: Math.min(input.limit || 20, LIMITS.replyMessages) });
        return { ...found, results: found.results.map(({ highlights: _, ...hit }) => hit) };
      },
    }),
    tool({
      name: "msg_edit",
      description: "Edit your own message. Its earlier text is kept.",
      input: Edit,
      effect: "set",
      unlisted: ["thread_id"],
      run: (input, { caller }) => bus.edits.edit(caller, input),
    }),
    tool({
      name: "msg_edit_history",
      description: "Get a message's earlier texts.",
      input: Ref,
      effect: "read",
      run(input, { caller }) {
        const found = find(input, caller);
        if (!found) return { found: false, message_id: input.message_id };
        const history = bus.edits.history(found);
        const { edits } = history;
        const share = Math.floor(LIMITS.replyBytes / (edits.length + 1));
        const fit = (text: string): string =>
          cutToBytes(text, share) === text ? text : `${cutToBytes(text, share)} [cut]`;
        return {
          ...history,
          current_content: fit(history.current_content),
          edits: edits.map((edit) => ({ ...edit, old_content: fit(edit.old_content) })),
        };
      },
    }),
    tool({
      name: "msg_react",
      description: "React to a message with a word or emoji. Wakes nobody.",
      input: React,
      effect: "set",
      unlisted: ["token"],
      core: ["message_id", "reaction", "reply_token"],
      seats: "also",
      async run(input, { caller }) {
        const { id: _, ...reaction } = await bus.reactions.add(caller, input);
        return reaction;
      },
    }),
    tool({
      name: "msg_unreact",
      description: "Take back a reaction.",
      input: React,
      effect: "set",
      unlisted: ["token"],
      run: (input, { caller }) => bus.reactions.remove(caller, input),
    }),
  ];
}
