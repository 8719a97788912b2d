import { isRecord } from "../../input.ts";

/** An object from an agent. A field of the wrong type costs that field, never the whole message. */
export type Loose = Record<string, unknown>;

export const asText = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
export const asNumber = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);
export const asRecord = (value: unknown): Loose => (isRecord(value) ? value : {});
export const asRecords = (value: unknown): Loose[] => (Array.isArray(value) ? value.filter(isRecord) : []);
export const asTexts = (value: unknown): string[] => [value].flat().filter((each) => typeof each === "string");

/** The JSON object on a line, if that is what it holds. */
export function parseRecord(line: string): Loose | undefined {
  const text = line.trim();
  if (!text.startsWith("{")) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The text of an ACP content block, or of a list of them. */
export function contentText(content: unknown): string {
  if (typeof content === "string") return content;
  if (Array.isArray(content)) return content.map(contentText).filter(Boolean).join("\n");
  const { type, text, resource, uri, name } = asRecord(content);
  if (type === "image" || type === "audio") return `[${type}]`;
  if (type === "resource_link") return `[${asText(name) ?? uri}](${uri})`;
  return asText(text) ?? asText(asRecord(resource).text) ?? "";
}
