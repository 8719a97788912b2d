import { asRecords, contentText, type Loose } from "../../adapters/acp/loose.ts";
import type { Attachments } from "../../bus/attachments.ts";
import { type NewMessage, OPERATOR_AUTHOR, SYSTEM } from "../../bus/messages.ts";
import { ParleyError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import type { Attachment } from "../../store/schema/bus.ts";

/** The line that Parley puts over each message in a prompt. */
const HEADLINE = /^\[(\d+)\] (@?[^\s,]{1,64})[^\n]*\n/;
const RECAP_END = "New messages:\n\n";

export interface PromptMessage extends NewMessage {
  /** Its seq in the thread that the prompt was made from, if Parley made it. */
  formerSeq?: number;
}

function authorOf(name: string): Omit<NewMessage, "content"> {
  if (name === "operator") return OPERATOR_AUTHOR;
  if (name === "system") return SYSTEM;
  const role = name.startsWith("@") ? "assistant" : "user";
  return { authorKind: "guest", authorId: null, author: name.replace(/^@/, ""), role };
}

async function saveImage(attachments: Attachments, { data }: Loose): Promise<Attachment | undefined> {
  try {
    const [draft] = attachments.draftAll([{ type: "image", data }]);
    return draft && (await attachments.save(draft));
  } catch (error) {
    // An image that Parley does not take stays in the transcript, and the message says that there was one.
    if (error instanceof ParleyError) return undefined;
    throw error;
  }
}

/** The messages in a prompt. One of Parley's holds several, after a briefing that is left out; any other is one. */
export async function messagesIn(prompt: unknown, attachments: Attachments): Promise<PromptMessage[]> {
  const blocks = typeof prompt === "string" ? [{ text: prompt }] : asRecords([prompt].flat());
  const headlineOf = (block: Loose) =>
    contentText(block).endsWith("\n\n") ? contentText(block).match(HEADLINE) : null;
  const recapEnd = blocks.findIndex(({ text }) => text === RECAP_END);
  const first = blocks.findIndex((block, at) => at > recapEnd && headlineOf(block));
  const messages: PromptMessage[] = first === -1 ? [{ ...OPERATOR_AUTHOR, content: "" }] : [];
  for (const block of blocks.slice(Math.max(0, first))) {
    const [headline = "", seq, name] = (first !== -1 && headlineOf(block)) || [];
    if (name) messages.push({ ...authorOf(name), content: "", formerSeq: Number(seq) });
    const message = messages.at(-1) as PromptMessage;
    const kept = message.metadata?.attachments ?? [];
    const hasRoom = kept.length < LIMITS.attachmentsPerMessage;
    const image = block.type === "image" && hasRoom ? await saveImage(attachments, block) : undefined;
    if (image) message.metadata = { attachments: [...kept, image] };
    else message.content = `${message.content}\n\n${contentText(block).slice(headline.length)}`.trim().toWellFormed();
  }
  return messages.filter(({ content, metadata }) => content || metadata);
}
