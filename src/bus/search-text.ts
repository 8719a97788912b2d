/** Separates the characters of scripts that have no spaces between words. FTS5 reads it as a space. */
const GAP = "\u2063";
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Script=Thai}ー]/gu;
const TERMS = 32;

/**
 * Text as the index holds it. Chinese and Japanese characters become words of their own, so that a phrase finds
 * a word of any length. FTS5 drops the accents of Latin letters itself, and others only once they are split off.
 */
export function indexText(text: string): string {
  if (!/[^\0-\x7f]/.test(text)) return text;
  return text
    .normalize("NFKC")
    .replace(UNSPACED, `${GAP}$&${GAP}`)
    .replace(/[\p{Script=Greek}\p{Script=Cyrillic}]+/gu, (word) => word.normalize("NFD"));
}

export const plainText = (indexed: string): string => indexed.replaceAll(GAP, "").normalize();

/**
 * Turns what a person typed into the terms of an FTS5 query: words, "a phrase", and a prefix*.
 * Everything is quoted, so FTS5's operators and a stray quote are plain text. Empty if there is nothing to look for.
 */
export function matchTerms(typed: string): string[] {
  const query = typed
    .normalize("NFKC")
    .replace(/[“”]/g, '"')
    .replace(/\p{Cc}/gu, " ");
  return [...query.matchAll(/"([^"]*)"(\*?)|([^\s"]+)/g)]
    .map(([, phrase, star, word]) => ({
      text: phrase ?? word ?? "",
      isPrefix: Boolean(star) || Boolean(word?.endsWith("*")),
    }))
    .filter(({ text }) => /[\p{L}\p{N}]/u.test(text))
    .slice(0, TERMS)
    .map(({ text, isPrefix }) => `"${indexText(text)}"${isPrefix ? "*" : ""}`);
}
