import { createReadStream } from "node:fs";
import { join } from "node:path";
import { createCardFold, type Entry } from "./card.ts";
import type { Card } from "./card-types.ts";
import { readLines } from "./lines.ts";
import { asNumber, type Loose, parseRecord } from "./loose.ts";
import type { TurnPlace } from "./session-types.ts";

export interface StoredEntry extends Entry {
  t: number | undefined;
  offset: number;
}

const KINDS = new Set<unknown>(["prompt", "update", "permission_request", "permission_outcome", "turn_end"]);

/** Each line of a file that is not blank, from a byte offset on. A torn or foreign line has no `record`. */
export async function* readRecords(path: string, start = 0): AsyncGenerator<{ record?: Loose; offset: number }> {
  for await (const { text, offset } of readLines(createReadStream(path, { start }))) {
    if (text?.trim() !== "") yield { record: parseRecord(text ?? ""), offset: start + offset };
  }
}

/** `damaged` is told the offset of each line that is no entry, but for the header and a torn last line. */
export async function* readEntries(
  path: string,
  start = 0,
  damaged?: (offset: number) => void,
): AsyncGenerator<StoredEntry> {
  let unread: number | undefined;
  for await (const { record, offset } of readRecords(path, start)) {
    if (unread !== undefined) damaged?.(unread);
    // `start` may lie within a line.
    unread = KINDS.has(record?.k) || record?.kind === "header" || offset === start ? undefined : offset;
    if (typeof record?.k === "string") yield { t: asNumber(record.t), k: record.k, p: record.p, offset };
  }
}

/** One turn as it was, reading only its part of the file. The card is empty if the file has been deleted. */
export async function readTurn(
  root: string,
  place: TurnPlace,
): Promise<{ card: Card; text: string; toolCalls: number }> {
  const fold = createCardFold();
  const path = join(root, place.file);
  for await (const entry of (await Bun.file(path).exists()) ? readEntries(path, place.offset) : []) {
    if (entry.k === "turn_end" || (entry.k === "prompt" && entry.offset > place.offset)) break;
    fold.apply(entry);
  }
  fold.apply({ k: "turn_end", p: {} });
  return { card: fold.card, text: fold.text(), toolCalls: fold.toolCalls() };
}
