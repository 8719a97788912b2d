import type { Happening, Show } from "./happenings.ts";

/** How long one that has stopped in mid-text keeps the others waiting. */
const PATIENCE_MS = 3000;

const speakerOf = (happening: Happening): string =>
  happening.type === "message" ? happening.message.id : happening.turn_id;

/** Seats work at once, and their words would mix. One has the floor until it calls a tool, ends or falls silent. */
export function createFloor(show: Show) {
  const waiting = new Map<string, Happening[]>();
  let holder: string | undefined;
  let timer: Timer | undefined;

  function present(happening: Happening): void {
    show(happening);
    const isSpeaking = happening.type === "text" || happening.type === "thought";
    holder = isSpeaking ? speakerOf(happening) : undefined;
  }

  function passOn(): void {
    for (const [speaker, happenings] of waiting) {
      if (holder) break;
      waiting.delete(speaker);
      happenings.forEach(present);
    }
    clearTimeout(timer);
    if (waiting.size) timer = setTimeout(yieldFloor, PATIENCE_MS);
  }

  function yieldFloor(): void {
    holder = undefined;
    passOn();
  }

  return {
    add(happening: Happening): void {
      const speaker = speakerOf(happening);
      if (!holder || holder === speaker) {
        present(happening);
        passOn();
      } else if (waiting.has(speaker)) waiting.get(speaker)?.push(happening);
      else if (waiting.set(speaker, [happening]).size === 1) passOn();
    },

    /** Shows all that is waiting. */
    flush(): void {
      while (waiting.size) yieldFloor();
    },
  };
}
