import { createCardFold, type Entry } from "./card.ts";

export type Afterword = ReturnType<typeof createAfterword>;

/**
 * What an agent does between the end of a turn and its next prompt, as when a background command finishes. Its text
 * goes to `said` whenever it has paused for `quietMs`.
 */
export function createAfterword(quietMs: number, said: (text: string) => void) {
  const fold = createCardFold();
  let handedOver = 0;
  let timer: Timer | undefined;

  function flush(): void {
    clearTimeout(timer);
    const all = fold.text();
    const text = all.slice(handedOver).trim();
    handedOver = all.length;
    if (text) said(text);
  }

  function record(entry: Entry): void {
    if (!fold.apply(entry).length) return;
    clearTimeout(timer);
    timer = setTimeout(flush, quietMs);
  }

  return { record, flush, openCall: fold.openCall };
}
