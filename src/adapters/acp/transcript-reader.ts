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

/** Each whole JSON line of a file, from a byte offset on. A torn or foreign line is skipped. */
export async function* readRecords(path: string, start = 0): AsyncGenerator<{ record: Loose; offset: number }> {
  for await (const { text, offset } of readLines(createReadStream(path, { start }))) {
    const record = text && parseRecord(text);
    if (record) yield { record, offset: start + offset };
  }
}

export async function* readEntries(path: string, start = 0): AsyncGenerator<StoredEntry> {
  for await (const { record, offset } of readRecords(path, start)) {
    if (typeof record.k === "string") yield { t: asNumber(record.t), k: record.k, p: record.p, offset };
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
