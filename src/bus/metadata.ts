import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { parse, parseJson } from "../input.ts";
import { LIMITS, tooLarge } from "../limits.ts";
import { type JsonObject, type Metadata, STOP_REASONS } from "../store/schema/bus.ts";

function isDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeper(inner, levels - 1));
}

/** Holds a free-form value to the metadata limits, and returns it as JSON. */
export function checkJson(what: string, value: unknown): string {
  if (isDeeper(value, LIMITS.metadataDepth)) {
    throw new ParleyError("TOO_LARGE", `${what} is over the limit of ${LIMITS.metadataDepth} levels. Flatten it.`, {
      limit: LIMITS.metadataDepth,
    });
  }
  const json = JSON.stringify(value ?? null);
  if (Buffer.byteLength(json) > LIMITS.metadataBytes)
    throw tooLarge(what, LIMITS.metadataBytes, "Put long text in content instead.");
  return json;
}

const KnownKeys = v.object({
  metadata: v.object({
    handoff_target: v.optional(v.string()),
    stop_reason: v.optional(v.picklist(STOP_REASONS)),
    mentions: v.optional(v.array(v.string())),
  }),
});

/** Checks the keys that the bus acts on, and takes the attachments out. Other keys are kept as they are. */
export function splitMetadata(given: JsonObject, mentions?: string[]): { metadata: Metadata; attachments: unknown[] } {
  const { attachments, images, image, ...rest } = given;
  const known = parse(KnownKeys, { metadata: rest }).metadata;
  const metadata: Metadata = { ...rest, ...known };
  if (mentions?.length) metadata.mentions = [...new Set([...(known.mentions ?? []), ...mentions])];
  return {
    metadata,
    attachments: [attachments, images, image]
      .flatMap((each) => (typeof each === "string" ? (parseJson(each) ?? each) : each))
      .filter((each) => each !== undefined && each !== null && each !== ""),
  };
}

/** `audience` is the other key that AgentChatBus hides a message by. */
export function isHumanOnly(metadata: JsonObject | null | undefined): boolean {
  const said = (key: string): string =>
    String(metadata?.[key] ?? "")
      .trim()
      .toLowerCase();
  return said("visibility").replace(/[- ]/, "_") === "human_only" || said("audience") === "human";
}
