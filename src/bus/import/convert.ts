import { basename, join } from "node:path";
import { ParleyError } from "../../errors.ts";
import { isRecord } from "../../input.ts";
import { LIMITS } from "../../limits.ts";
import { type Attachment, type JsonObject, type Metadata, STOP_REASONS } from "../../store/schema/bus.ts";
import { type Attachments, type Draft, draftOf, UPLOADS_PATH } from "../attachments.ts";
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

/** A key that Parley acts on is set aside under another name if its value is not one that Parley can act on. */
function actionable({ handoff_target, stop_reason, mentions, ...rest }: JsonObject): JsonObject {
  const keep = (key: string, value: unknown, isUsable: boolean): JsonObject =>
    value === undefined || value === null ? {} : { [isUsable ? key : `original_${key}`]: value };
  return {
    ...rest,
    ...keep("handoff_target", handoff_target, typeof handoff_target === "string"),
    ...keep("stop_reason", stop_reason, oneOf(STOP_REASONS, stop_reason) !== undefined),
    ...keep("mentions", mentions, Array.isArray(mentions) && mentions.every((each) => typeof each === "string")),
  };
}

const NOT_IMPORTED = "(not imported)";

/** Whether only its name came over. */
export const isLost = ({ url }: Attachment): boolean => url === NOT_IMPORTED;
export const lostIn = (metadata: Metadata | null | undefined): number =>
  metadata?.attachments?.filter(isLost).length ?? 0;

async function draftFor(item: unknown, attachments: Attachments, uploads: string): Promise<Draft> {
  const fields: JsonObject = isRecord(item) ? item : { url: item };
  const name = [fields.name, fields.title, fields.alt].find((each) => typeof each === "string")?.slice(0, 255);
  const lost: Draft = { attachment: { type: "file", name: tidy(name ?? "") || "attachment", url: NOT_IMPORTED } };
  // The Python server kept uploads as files in its own folder.
  if (typeof fields.url === "string" && fields.url.startsWith(UPLOADS_PATH) && !fields.data) {
    const file = Bun.file(join(uploads, basename(fields.url)));
    const isUsable = (await file.exists()) && file.size <= LIMITS.attachmentBytes;
    return isUsable ? draftOf(await file.bytes(), name, false) : lost;
  }
  try {
    return attachments.draftAll([{ ...fields, name, type: "file" }])[0] ?? lost;
  } catch (error) {
    if (!(error instanceof ParleyError)) throw error;
    // Agents attached objects of any shape, such as a piece of code. One is kept whole, as a file.
    const json = Buffer.from(JSON.stringify(item));
    return json.length > LIMITS.attachmentBytes ? lost : draftOf(json, `${lost.attachment.name}.json`, false);
  }
}

/** Stores a message's attachments as Parley's own. */
export async function metadataOf(row: SourceMessage, attachments: Attachments, uploads: string): Promise<Metadata> {
  const { metadata, attachments: given } = splitMetadata(actionable(objectOf(row.metadata) ?? {}));
  if (row.human_only) metadata.visibility = "human_only";
  for (const item of given) {
    metadata.attachments ??= [];
    metadata.attachments.push(await attachments.save(await draftFor(item, attachments, uploads)));
  }
  return metadata;
}
