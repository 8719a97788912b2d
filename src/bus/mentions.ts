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
  const longestFirst = Array.from(handles, (handle) => ({ handle, folded: fold(handle) })).sort(
    (a, b) => b.folded.length - a.folded.length,
  );
  const text = fold(prose(markdown));
  const found = new Set<string>();
  for (const { index } of text.matchAll(AT_SIGNS)) {
    const start = index + 1;
    const match = longestFirst.find(
      ({ folded }) =>
        text.startsWith(folded, start) && !GOES_ON.test(text.slice(start + folded.length, start + folded.length + 8)),
    );
    if (match) found.add(match.handle);
  }
  return [...found];
}
