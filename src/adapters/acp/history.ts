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

/** A place in a replay: its turns so far, and the characters and tool calls of the last of them. */
export interface Reached {
  position: number;
  progress: number;
}

/**
 * The whole turns of a replay that come after `from`, while `reached` follows how far it has got. What the turn at
 * `from` has gained since becomes a turn with no prompt. Agents chunk a text differently each time, so entries are
 * not counted.
 */
export async function* replayedAfter(
  entries: AsyncIterable<StoredEntry>,
  from: Reached = { position: 0, progress: 0 },
  reached: Reached,
): AsyncGenerator<StoredEntry> {
  let isNew = false;
  for await (const entry of entries) {
    if (entry.k === "prompt") Object.assign(reached, { position: reached.position + 1, progress: 0 });
    const update = entry.k === "update" ? asRecord(entry.p) : {};
    const text = update.sessionUpdate === "agent_message_chunk" ? contentText(update.content ?? update.text) : "";
    reached.progress += text.length + Number(update.sessionUpdate === "tool_call");
    isNew ||= reached.position > from.position;
    const gained = reached.position === from.position ? reached.progress - from.progress : 0;
    if (isNew) yield entry;
    else if (gained > 0) {
      isNew = true;
      yield { ...entry, k: "prompt", p: [] };
      yield text ? { ...entry, p: { ...update, content: { type: "text", text: text.slice(-gained) } } } : entry;
    }
  }
}
