import { basename, join } from "node:path";
import { ParleyError } from "../../errors.ts";
import { isRecord } from "../../input.ts";
import { LIMITS } from "../../limits.ts";
import { type Attachment, type JsonObject, type Metadata, STOP_REASONS } from "../../store/schema/bus.ts";
import { type Attachments, draftOf, UPLOADS_PATH } from "../attachments.ts";
import { type Author, OPERATOR_AUTHOR } from "../messages.ts";
import { splitMetadata } from "../metadata.ts";
import { tidy, toHandle } from "../names.ts";
import type { SourceMessage } from "./source.ts";

/** AgentChatBus stored whatever it was sent, so any column may hold a word that is not one of its own. */
export const oneOf = <Word extends string>(words: readonly Word[], given: unknown): Word | undefined =>
  words.find((word) => word === given);

export function objectOf(json: string | null): JsonObject | undefined {
  if (!json) return undefined;
  try {
    const value: unknown = JSON.parse(json);
    return isRecord(value) ? value : value === null ? undefined : { value };
  } catch {
    return { value: json };
  }
}

export function authorOf({ author, author_id, author_name }: SourceMessage): Author {
  const name = tidy(author_name || author || "");
  if (author === "system") return { authorKind: "system", authorId: null, author };
  if (author_id) return { authorKind: "mcp", authorId: author_id, author: toHandle(name) };
  // Its console posts as "human" unless the person types another name.
  if (name.toLowerCase() === "human") return OPERATOR_AUTHOR;
  return { authorKind: "guest", authorId: null, author: name.replace(/[@[\]]/g, "") || "guest" };
}

/** The keys that Parley acts on are kept only in a form that it can act on. */
function actionable({ handoff_target, stop_reason, mentions, ...rest }: JsonObject): JsonObject {
  return {
    ...rest,
    ...(typeof handoff_target === "string" && { handoff_target }),
    ...(oneOf(STOP_REASONS, stop_reason) && { stop_reason }),
    ...(Array.isArray(mentions) && { mentions: mentions.map(String) }),
  };
}

/** Stores a message's attachments as Parley's own. `lost` counts those that could not be, which leave only a name. */
export async function metadataOf(
  row: SourceMessage,
  attachments: Attachments,
  uploads: string | undefined,
): Promise<{ metadata: Metadata; lost: number }> {
  const { metadata, attachments: given } = splitMetadata(actionable(objectOf(row.metadata) ?? {}));
  if (row.human_only) metadata.visibility = "human_only";
  let lost = 0;

  async function store(item: unknown): Promise<Attachment[]> {
    const fields: JsonObject = isRecord(item) ? item : { url: item };
    const name = typeof fields.name === "string" ? fields.name.slice(0, 255) : undefined;
    // The Python server kept uploads as files in its own folder.
    const isUpload = uploads && typeof fields.url === "string" && fields.url.startsWith(UPLOADS_PATH);
    const file = isUpload && Bun.file(join(uploads, basename(String(fields.url))));
    const bytes = file && (await file.exists()) && file.size <= LIMITS.attachmentBytes && (await file.bytes());
    try {
      const drafts = bytes ? [draftOf(bytes, name, false)] : attachments.draftAll([{ ...fields, name, type: "file" }]);
      return await Promise.all(drafts.map(attachments.save));
    } catch (error) {
      if (!(error instanceof ParleyError)) throw error;
      lost++;
      return [{ type: "file", name: tidy(name ?? "") || "attachment", url: "(not imported)" }];
    }
  }

  for (const item of given) metadata.attachments = [...(metadata.attachments ?? []), ...(await store(item))];
  return { metadata, lost };
}
