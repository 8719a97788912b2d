import { and, eq, sql } from "drizzle-orm";
import { newId } from "../../ids.ts";
import type { Store } from "../../store/open.ts";
import { importedMessages } from "../../store/schema/agentchatbus.ts";
import {
  type Attachment,
  edits,
  type Metadata,
  messages,
  PRIORITIES,
  ROLES,
  reactions,
  uploads,
} from "../../store/schema/bus.ts";
import { storedFile } from "../attachments.ts";
import type { Bus } from "../bus.ts";
import type { Message, Thread } from "../context.ts";
import { tidy } from "../names.ts";
import { authorOf, isLost, lostIn, oneOf } from "./convert.ts";
import type { Source, SourceMessage } from "./source.ts";

export interface MessageCounts {
  messages: number;
  edits: number;
  reactions: number;
  /** Attachments that an earlier import could not read, and this one could. */
  attachments_found: number;
}

/** Brings over one message with its edits and reactions, or what has been added to it since the last import. */
export function createMessageImport({ db }: Store, bus: Bus, source: Source, counts: MessageCounts) {
  const at = sql.placeholder;
  const mark = db
    .select()
    .from(importedMessages)
    .where(and(eq(importedMessages.threadKey, at("thread")), eq(importedMessages.sourceId, at("id"))))
    .prepare();
  const setMark = db
    .insert(importedMessages)
    .values({
      threadKey: at("thread"),
      sourceId: at("id"),
      seq: at("seq"),
      editVersion: at("editVersion"),
      reactedAt: at("reactedAt"),
    })
    .onConflictDoUpdate({
      target: [importedMessages.threadKey, importedMessages.sourceId],
      set: { editVersion: sql`excluded.edit_version`, reactedAt: sql`excluded.reacted_at` },
    })
    .prepare();
  const markOf = (thread: Thread, id: string | null) => (id ? mark.get({ thread: thread.key, id }) : undefined);

  function record(thread: Thread, row: SourceMessage, metadata: Metadata | undefined): Message {
    counts.messages++;
    return bus.messages.record(thread, {
      ...authorOf(row),
      role: oneOf(ROLES, row.role),
      priority: oneOf(PRIORITIES, row.priority),
      replyToSeq: markOf(thread, row.reply_to_msg_id)?.seq,
      createdAt: row.created_at ?? thread.createdAt,
      metadata,
      content: row.content ?? "",
    });
  }

  function addEdits(message: Message, row: SourceMessage): void {
    for (const { version, old_content, edited_by, created_at } of source.editsOf(row.id)) {
      const edit = { version, oldContent: old_content ?? "", createdAt: created_at ?? message.createdAt };
      const editedBy = edited_by === "human" ? "operator" : (edited_by ?? "system");
      const insert = db.insert(edits).values({ ...edit, editedBy, messageKey: message.key });
      counts.edits += insert.onConflictDoNothing().returning({ version: edits.version }).all().length;
    }
    const edited = { content: row.content ?? "", editVersion: row.edit_version ?? 0, editedAt: row.edited_at };
    db.update(messages).set(edited).where(eq(messages.key, message.key)).run();
    bus.index.replace({ ...message, ...edited });
  }

  function mendAttachments(thread: Thread, message: Message, found: Attachment[]): void {
    const attachments = message.metadata?.attachments?.map((old, at) => (isLost(old) && found[at]) || old) ?? [];
    const metadata = { ...message.metadata, attachments };
    counts.attachments_found += lostIn(message.metadata) - lostIn(metadata);
    db.update(messages).set({ metadata }).where(eq(messages.key, message.key)).run();
    for (const file of attachments.flatMap(({ url }) => storedFile(url) ?? []))
      db.insert(uploads).values({ file, threadKey: thread.key }).onConflictDoNothing().run();
  }

  return {
    /** Whether the message is here already, with all its attachments. */
    isWhole(thread: Thread, row: SourceMessage): boolean {
      const known = markOf(thread, row.id);
      return known !== undefined && !lostIn(bus.messages.at(thread, known.seq)?.metadata);
    },

    /** Inside a write. */
    add(thread: Thread, row: SourceMessage, metadata: Metadata | undefined): void {
      const known = markOf(thread, row.id);
      const editVersion = Math.max(row.edit_version ?? 0, known?.editVersion ?? 0);
      const given = source.reactionsOf(row.id).filter(({ created_at }) => (created_at ?? 0) > (known?.reactedAt ?? -1));
      if (known?.editVersion === editVersion && !given.length && !metadata) return;
      const message = known ? bus.messages.at(thread, known.seq) : record(thread, row, metadata);
      if (!message) return;
      if (known && metadata?.attachments) mendAttachments(thread, message, metadata.attachments);
      // An edit that was made here since the last import stands.
      if (editVersion > message.editVersion && message.editVersion === (known?.editVersion ?? 0))
        addEdits(message, row);
      for (const { agent_id, agent_name, reaction, created_at } of given) {
        const agentId = agent_id === "human" ? "operator" : (agent_id ?? "guest");
        const who = { agentId, agentName: tidy(agent_name ?? agentId), createdAt: created_at ?? message.createdAt };
        const insert = db.insert(reactions).values({ ...who, id: newId(), messageKey: message.key, reaction });
        counts.reactions += insert.onConflictDoNothing().returning({ id: reactions.id }).all().length;
      }
      const reactedAt = given.length ? (given.at(-1)?.created_at ?? 0) : (known?.reactedAt ?? -1);
      setMark.run({ thread: thread.key, id: row.id, seq: message.seq, editVersion, reactedAt });
    },
  };
}
