import { and, desc, eq, gte, lt, sql } from "drizzle-orm";
import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { iso } from "../ids.ts";
import { described, whole } from "../input.ts";
import { LIMITS } from "../limits.ts";
import { edits, messages as messageTable } from "../store/schema/bus.ts";
import type { Caller, Context, Message } from "./context.ts";
import type { Deliveries } from "./delivery.ts";
import { Credentials } from "./identity.ts";
import { messageId } from "./message-view.ts";
import { checkContent, type Located, MessageRef, type Messages } from "./messages.ts";
import type { SearchIndex } from "./search-index.ts";
import type { SecretFilter } from "./secrets.ts";

export const Edit = v.object({
  ...MessageRef.entries,
  new_content: v.pipe(v.string(), v.regex(/\S/, "must not be blank")),
  ...Credentials.entries,
});

export const HistoryQuery = v.object({
  ...MessageRef.entries,
  before_version: v.optional(described(whole(), "For the texts before those of a reply, which holds the last 100")),
});

const HISTORY_BYTES = 4 * LIMITS.messageBytes;

export type Edited =
  { no_change: true; version: number } | { msg_id: string; version: number; edited_at: string; edited_by: string };

export interface EditHistory {
  message_id: string;
  current_content: string;
  edit_version: number;
  edits: { version: number; old_content: string; edited_by: string; created_at: string }[];
}

declare module "./events.ts" {
  interface EventMap {
    /** `content` is the first 200 characters. */
    "msg.edit": { thread_id: string; msg_id: string; seq: number; edited_by: string; version: number; content: string };
  }
}

interface Parts {
  messages: Messages;
  deliveries: Deliveries;
  secrets: SecretFilter;
  index: SearchIndex;
}

/** The operator may edit anything but the bus's own notices. An agent may edit what it wrote. */
function editorOf(caller: Caller, message: Message): string {
  if (caller.kind === "guest") {
    throw new ParleyError(
      "AUTHENTICATION_REQUIRED",
      "Editing needs the author's credential: pass reply_token, or agent_id and token.",
    );
  }
  if (message.authorKind === "system") throw new ParleyError("FORBIDDEN", "A system message cannot be edited.");
  if (caller.kind === "operator") return "operator";
  if (caller.agent.id === message.authorId) return caller.agent.id;
  throw new ParleyError("FORBIDDEN", "Only its author can edit a message. Reply to it instead.");
}

export function createEdits({ store, events }: Context, { messages, deliveries, secrets, index }: Parts) {
  const { db } = store;
  return {
    edit: (connection: Caller, input: v.InferOutput<typeof Edit>): Promise<Edited> =>
      store.write(() => {
        const { caller, thread: within } = deliveries.locate(connection, input);
        const { thread, message } = messages.get(caller, input.message_id, within);
        const editedBy = editorOf(caller, message);
        const content = input.new_content;
        if (content === message.content) return { no_change: true, version: message.editVersion };
        checkContent(content);
        secrets.refuse(content);
        const [version, now] = [message.editVersion + 1, Date.now()];
        db.insert(edits)
          .values({ messageKey: message.key, version, oldContent: message.content, editedBy, createdAt: now })
          .run();
        db.update(messageTable)
          .set({ content, editVersion: version, editedAt: now })
          .where(eq(messageTable.key, message.key))
          .run();
        index.replace({ ...message, content });
        const edited = { msg_id: messageId(thread, message.seq), version, edited_by: editedBy };
        const start = content.slice(0, 200).toWellFormed();
        events.emit(
          "msg.edit",
          { ...edited, thread_id: thread.id, seq: message.seq, content: start },
          { operatorOnly: message.humanOnly },
        );
        return { ...edited, edited_at: iso(now) };
      }),

    /** The newest earlier texts that fit in a reply, oldest first. Versions count from 1, so a gap shows. */
    history({ thread, message }: Located, beforeVersion?: number): EditHistory {
      const older = and(eq(edits.messageKey, message.key), lt(edits.version, beforeVersion || message.editVersion + 1));
      let room = HISTORY_BYTES;
      const fitting = db
        .select({ version: edits.version, bytes: sql<number>`octet_length(${edits.oldContent})` })
        .from(edits)
        .where(older)
        .orderBy(desc(edits.version))
        .limit(LIMITS.replyMessages)
        .all()
        .filter(({ bytes }) => {
          room -= bytes;
          return room >= 0;
        });
      return {
        message_id: messageId(thread, message.seq),
        current_content: message.content,
        edit_version: message.editVersion,
        edits: db
          .select()
          .from(edits)
          .where(and(older, gte(edits.version, fitting.at(-1)?.version ?? 0)))
          .orderBy(edits.version)
          .all()
          .map((edit) => ({
            version: edit.version,
            old_content: edit.oldContent,
            edited_by: edit.editedBy,
            created_at: iso(edit.createdAt),
          })),
      };
    },
  };
}
