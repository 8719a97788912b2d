import type { Card, CardPart, CardPatch } from "../adapters/acp/card-types.ts";
import { type Mask, maskAll } from "./masks.ts";

/** Short enough to feel live, long enough to gather a burst into one event. */
const GATHER_MS = 4;
/** A key can arrive in pieces, so each piece is checked together with the text before it. */
const LOOK_BACK = 2000;
/** Once a part has held a key, far enough back to see the start of the longest kind. */
const LOOK_FAR_BACK = 14_000;

export const emptyCard = (): Card => ({ parts: [], plan: [], usage: null });

export type CardFeed = ReturnType<typeof createCardFeed>;

/** Turns a running turn's many small patches into few, numbered and masked. */
export function createCardFeed(current: () => Card, mask: Mask, send: (version: number, patches: CardPatch[]) => void) {
  /** For each changed part, the text to add, or null to send it whole. */
  const dirty = new Map<number, string | null>();
  const tails = new Map<number, { text: string; length: number }>();
  const others = new Map<string, CardPatch>();
  let version = 0;
  let timer: Timer | undefined;

  function patchFor(index: number, added: string | null): CardPatch {
    const tail = tails.get(index) ?? { text: "", length: LOOK_BACK };
    tails.set(index, tail);
    if (added !== null) {
      const recent = tail.text + added;
      tail.text = recent.slice(-tail.length);
      if (mask(recent) === recent) return { index, append: added };
    }
    const part = current().parts[index] as CardPart;
    const masked = maskAll(part, mask);
    if (masked.text !== part.text) tail.length = LOOK_FAR_BACK;
    tail.text = part.text.slice(-tail.length);
    return { index, part: masked };
  }

  function flush(): void {
    clearTimeout(timer);
    timer = undefined;
    const patches = [...Array.from(dirty, ([index, added]) => patchFor(index, added)), ...others.values()];
    dirty.clear();
    others.clear();
    if (patches.length) send(++version, patches);
  }

  return {
    flush,

    add(patches: CardPatch[]): void {
      for (const patch of patches) {
        if (!("index" in patch)) others.set("plan" in patch ? "plan" : "usage", maskAll(patch, mask));
        else if ("part" in patch || dirty.get(patch.index) === null) dirty.set(patch.index, null);
        else dirty.set(patch.index, (dirty.get(patch.index) ?? "") + patch.append);
      }
      timer ??= setTimeout(flush, GATHER_MS);
    },

    /** The card as of the last event, and that event's number. */
    snapshot(): { card: Card; version: number } {
      flush();
      return { card: maskAll(current(), mask), version };
    },
  };
}
