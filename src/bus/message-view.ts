import { iso } from "../ids.ts";
import type { Metadata } from "../store/schema/bus.ts";
import type { Message, Thread } from "./context.ts";
import type { ReactionView } from "./reactions.ts";

export interface MessageView {
  id: string;
  msg_id: string;
  thread_id: string;
  seq: number;
  /** The author's handle, `operator`, `system`, or the label that a guest chose. */
  author: string;
  author_name: string;
  author_id: string | null;
  author_kind: Message["authorKind"];
  role: Message["role"];
  content: string;
  /** Set when `content` is only the start of the text. */
  truncated?: true;
  priority: Message["priority"];
  metadata: Metadata | null;
  human_only: boolean;
  reply_to_msg_id: string | null;
  turn_id: string | null;
  reactions: ReactionView[];
  edit_version: number;
  edited_at: string | null;
  created_at: string;
}

/** A message's id is its thread's id and its seq, so it needs no index and tells where the message is. */
export const messageId = (thread: Pick<Thread, "id">, seq: number): string => `${thread.id}.${seq}`;

export function messageView(thread: Thread, message: Message, reactions: ReactionView[] = []): MessageView {
  const id = messageId(thread, message.seq);
  return {
    id,
    msg_id: id,
    thread_id: thread.id,
    seq: message.seq,
    author: message.author,
    author_name: signature(message),
    author_id: message.authorId,
    author_kind: message.authorKind,
    role: message.role,
    content: message.content,
    priority: message.priority,
    metadata: message.metadata,
    human_only: message.humanOnly,
    reply_to_msg_id: message.replyToSeq === null ? null : messageId(thread, message.replyToSeq),
    turn_id: message.turnId,
    reactions,
    edit_version: message.editVersion,
    edited_at: iso(message.editedAt),
    created_at: iso(message.createdAt),
  };
}

/** How an author is shown to agents. A guest's label can be anything, so it is marked. */
export const signature = ({ author, authorKind }: Pick<Message, "author" | "authorKind">): string =>
  authorKind === "guest" ? `${author} (guest)` : author;

/** The line above a message in a reply or a prompt, such as `[7] @claude, re 5, urgent`. */
export function headline(message: Message): string {
  const { seq, authorKind, replyToSeq, priority, metadata, editVersion } = message;
  const isAgent = authorKind === "mcp" || authorKind === "seat";
  const notes = [
    replyToSeq !== null && `re ${replyToSeq}`,
    priority === "urgent" && priority,
    metadata?.handoff_target && `hands off to ${JSON.stringify(metadata.handoff_target)}`,
    metadata?.mentions?.length && `to ${JSON.stringify(metadata.mentions)}`,
    metadata?.stop_reason && `stops: ${metadata.stop_reason}`,
    editVersion > 0 && "edited",
    ...(metadata?.attachments ?? []).map(
      ({ type, name, url }) => `${type} ${JSON.stringify(type === "image" ? name : `${name} ${url}`)}`,
    ),
  ];
  return [`[${seq}] ${isAgent ? "@" : ""}${signature(message)}`, ...notes].filter(Boolean).join(", ");
}
