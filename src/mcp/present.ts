import type { Bus } from "../bus/bus.ts";
import type { Message, Thread } from "../bus/context.ts";
import { headline, messageId } from "../bus/message-view.ts";
import { iso } from "../ids.ts";
import type { Block } from "./tool.ts";

/** A message inside a JSON reply: what is usual is left out. */
export function brief(message: Message): object {
  return {
    seq: message.seq,
    author: message.author,
    guest: message.authorKind === "guest" || undefined,
    role: message.role,
    content: message.content,
    created_at: message.seq ? iso(message.createdAt) : undefined,
    reply_to_seq: message.replyToSeq ?? undefined,
    priority: message.priority === "normal" ? undefined : message.priority,
    metadata: message.metadata ?? undefined,
  };
}

/** Messages with all of AgentChatBus's fields. */
export function full({ reactions }: Bus, thread: Thread, messages: Message[]): object[] {
  return reactions.views(thread, messages).map(({ id: _, human_only: _hidden, turn_id: _turn, ...view }) => view);
}

export const idOf = (thread: Thread, message: Message): string => messageId(thread, message.seq);

export async function imageBlocks({ attachments }: Bus, messages: Message[]): Promise<Block[]> {
  const attached = messages.flatMap(({ metadata }) => metadata?.attachments ?? []);
  return attached.length ? (await attachments.images(attached)).map((image) => ({ type: "image", ...image })) : [];
}

/** One text block a message, each followed by its images. */
export async function messageBlocks(bus: Bus, messages: Message[], withImages: boolean): Promise<Block[]> {
  const blocks: Block[] = [];
  for (const message of messages) {
    blocks.push({ type: "text", text: `${headline(message)}\n${message.content}` });
    if (withImages && message.metadata?.attachments) blocks.push(...(await imageBlocks(bus, [message])));
  }
  return blocks;
}
