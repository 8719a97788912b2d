const VOCABULARY = 20_000;
const SYLLABLES =
  "ba be bi bo da de di do ka ke ki ko la le li lo ma me mi mo na ne ni no ra re ri ro ta te ti to".split(" ");

const word = (rank: number): string =>
  Array.from(rank.toString(32), (digit) => SYLLABLES[Number.parseInt(digit, 32)]).join("");
const WORDS = Array.from({ length: VOCABULARY }, (_, rank) => word(rank + 1));

/** In nearly every message. */
export const COMMON_WORD = WORDS[0]!;
/** In the few messages that `withRareWord` makes. */
export const RARE_WORD = "quetzal";

let state = 1;

/** About 400 bytes of words whose frequencies fall off as a real language's do. The sequence is the same in each run. */
export function message(bytes = 400): string {
  let text = "";
  while (text.length < bytes) {
    state = (state * 48_271) % 2_147_483_647;
    text += `${WORDS[Math.floor(VOCABULARY ** (state / 2_147_483_647)) - 1]} `;
  }
  return text.slice(0, bytes);
}

export const withRareWord = (): string => `${RARE_WORD} ${message(392)}`;
