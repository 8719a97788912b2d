import { asRecord, contentText, type Loose } from "./loose.ts";
import type { StoredEntry } from "./transcript-reader.ts";
import { isWork } from "./wire.ts";

/** Joins the chunks of a replayed prompt: text runs on within one message. */
function addChunk(blocks: Loose[], { content, messageId }: Loose, lastId: unknown): void {
  const block = typeof content === "string" ? { type: "text", text: content } : asRecord(content);
  const last = blocks.at(-1);
  if (last?.type === "text" && block.type === "text" && messageId === lastId) last.text += contentText(block);
  else blocks.push({ ...block });
}

/**
 * Gives history the shape of a live transcript, in which each turn runs from a `prompt` to a `turn_end`. A replay has
 * neither, only the user's chunks. The `offset` of each `turn_end` is that of the last entry in its turn.
 */
export async function* wholeTurns(entries: AsyncIterable<StoredEntry>): AsyncGenerator<StoredEntry> {
  /** `sent` began with a prompt line, so the user's chunks in it are only echoes. */
  let turn: "sent" | "replayed" | undefined;
  let asked: (StoredEntry & { p: Loose[] }) | undefined;
  let last: StoredEntry = { t: undefined, k: "", p: null, offset: 0 };

  function* begin(): Generator<StoredEntry> {
    if (turn) return;
    yield asked ?? { ...last, k: "prompt", p: [] };
    turn = "replayed";
    asked = undefined;
  }

  function* end(): Generator<StoredEntry> {
    if (asked) yield* begin();
    if (turn) yield { ...last, k: "turn_end", p: turn === "sent" ? { stopReason: "interrupted" } : {} };
    turn = undefined;
  }

  for await (const entry of entries) {
    const update = entry.k === "update" ? asRecord(entry.p) : {};
    if (entry.k === "prompt") {
      yield* end();
      yield entry;
      turn = "sent";
    } else if (update.sessionUpdate === "user_message_chunk" && turn !== "sent") {
      if (turn) yield* end();
      asked ??= { ...entry, k: "prompt", p: [] };
      addChunk(asked.p, update, asRecord(last.p).messageId);
    } else if (turn || isWork(update) || (asked && entry.k === "turn_end")) {
      if (!turn) last = entry;
      yield* begin();
      yield entry;
      if (entry.k === "turn_end") turn = undefined;
    }
    last = entry;
  }
  yield* end();
}
