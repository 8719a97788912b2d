import { fold } from "./names.ts";

// Chinese, Japanese and Korean put no space around a name, so their letters end a handle and may come before its @.
const WORD = String.raw`[[\p{L}\p{M}\p{N}_]--[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}]]`;
// Not the @ of an address, a URL or a path.
const AT_SIGNS = new RegExp(String.raw`(?<!${WORD}|[@\\]|(?:^|\s)[^@\s]{0,200}/)@`, "gv");
const GOES_ON = new RegExp(`^(?:${WORD}|[.\\-]+${WORD}|/(?!@)${WORD})`, "v");

const nothing = (): string => " ";
const block = (inside: string): string => `${inside}\n`;

/** The text of a message outside its code, by Markdown's own rules. */
function prose(markdown: string): string {
  const callbacks = {
    code: nothing,
    codespan: nothing,
    paragraph: block,
    heading: block,
    listItem: block,
    td: block,
    th: block,
  };
  return Bun.markdown.render(markdown, callbacks, { noHtmlBlocks: true, noHtmlSpans: true });
}

/** Which of `handles` the text names as a whole `@handle`, in any letter case and outside code, in order of mention. */
export function mentionedIn(markdown: string, handles: Iterable<string>): string[] {
  if (!/[@＠]/.test(markdown)) return [];
  const byFolded = new Map<string, string>();
  for (const handle of handles) byFolded.set(fold(handle), handle);
  const longestFirst = [...new Set(Array.from(byFolded.keys(), ({ length }) => length))].sort((a, b) => b - a);
  const text = fold(prose(markdown));
  const found = new Set<string>();
  for (const { index } of text.matchAll(AT_SIGNS)) {
    const start = index + 1;
    const room = text.slice(start, start + (longestFirst[0] ?? 0)).search(/[ @]|$/);
    for (const length of longestFirst) {
      const handle = length <= room ? byFolded.get(text.slice(start, start + length)) : undefined;
      if (!handle || GOES_ON.test(text.slice(start + length, start + length + 8))) continue;
      found.add(handle);
      break;
    }
  }
  return [...found];
}
