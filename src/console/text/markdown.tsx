import { signal } from "@preact/signals";
import { ImageOff } from "lucide-preact";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h, type VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { t } from "../core/i18n.ts";
import { Handle } from "../ui/avatar.tsx";
import { Button } from "../ui/button.tsx";
import { Scroller } from "../ui/fold.tsx";
import { isStored, StoredImage } from "./attachment.tsx";
import { CodeBlock } from "./code.tsx";

/** The handles of the open thread, in lower case, for colouring mentions. */
export const mentionable = signal<ReadonlySet<string>>(new Set());

const SHOWN_CHARACTERS = 16_000;
const TASK_CHARACTERS = 4000;
const DEEPEST = 24;
const MENTION = /(?<![\w@/])(@[\p{L}\p{N}_](?:[\p{L}\p{N}_.-]*[\p{L}\p{N}_])?)/u;

const entities = document.createElement("textarea");
const decode = (text: string): string =>
  text.replace(/&#?\w{1,32};/g, (entity) => {
    entities.innerHTML = entity;
    return entities.value;
  });

function Mention({ word }: { word: string }): ComponentChildren {
  const name = word.slice(1);
  return name === "all" || mentionable.value.has(name.toLowerCase()) ? <Handle name={name} at /> : word;
}

function prose(text: string): ComponentChildren {
  if (!text.includes("@")) return decode(text);
  return text.split(MENTION).map((piece, at) => (at % 2 ? <Mention key={at} word={piece} /> : decode(piece)));
}

function link(href: string, label: ComponentChildren): VNode {
  if (/^\/threads\/[\w/]+$/.test(href)) return <a href={href}>{label}</a>;
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return <span title={href}>{label}</span>;
  return (
    <a href={decode(href)} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

function image({ href, text }: Tokens.Image): VNode {
  if (isStored(href)) return <StoredImage url={href} name={text || t("Image")} />;
  if (/^data:image\/(png|jpeg|gif|webp);/.test(href)) return <img src={href} alt={text} />;
  // Loading it would tell its server that the message was read, and whatever an agent put in the address.
  return link(href, [<ImageOff key="icon" />, text || href]);
}

function table({ header, rows }: Tokens.Table, depth: number): VNode {
  const cells = (tag: string, row: Tokens.TableCell[]): VNode[] =>
    row.map(({ align, tokens }) => h(tag, { style: { textAlign: align } }, nodes(tokens, depth)) as VNode);
  return (
    <Scroller>
      <table>
        <thead>
          <tr>{cells("th", header)}</tr>
        </thead>
        <tbody>{rows.map((row) => h("tr", null, cells("td", row)))}</tbody>
      </table>
    </Scroller>
  );
}

/** Builds elements from tokens, never from a string of HTML. HTML in the text is shown as it was typed. */
function node(token: MarkedToken, depth: number): ComponentChildren {
  if (depth > DEEPEST) return token.raw;
  const inner = (): ComponentChildren => nodes("tokens" in token ? token.tokens : [], depth);
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p dir="auto">{inner()}</p>;
    case "heading":
      return h(`h${Math.min(token.depth + 1, 6)}`, null, inner());
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, inner());
    case "br":
    case "hr":
      return h(token.type, null);
    case "list":
      return token.ordered ? (
        <ol start={Number(token.start)}>{nodes(token.items, depth)}</ol>
      ) : (
        <ul>{nodes(token.items, depth)}</ul>
      );
    case "list_item":
      return <li class={token.task ? "task" : undefined}>{inner()}</li>;
    case "checkbox":
      return <input type="checkbox" disabled checked={token.checked} aria-label={t("Done")} />;
    case "code":
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/)[0]?.toLowerCase() ?? ""} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "table":
      return table(token, depth);
    case "link":
      return link(token.href, inner());
    case "image":
      return image(token);
    case "text":
      return token.tokens ? inner() : prose(token.text);
    case "escape":
      return token.text;
    case "html":
      if (/^<br ?\/?>$/i.test(token.raw)) return <br />;
      return token.block ? <p class="verbatim">{token.raw.trimEnd()}</p> : token.raw;
  }
}

function nodes(tokens: Token[] | undefined, depth: number): ComponentChildren {
  return tokens?.map((token) => node(token as MarkedToken, depth + 1));
}

interface Block {
  raw: string;
  shown: ComponentChildren;
}

function blocksOf(text: string): Block[] {
  const verbatim = [{ raw: text, shown: <p class="verbatim">{text}</p> }];
  // Nested deeply enough, Markdown stalls the parser or overflows its stack.
  if (/^(?:[-*+] |\d[.)] ){100}/m.test(text)) return verbatim;
  try {
    const tokens = Lexer.lex(text, { gfm: true, breaks: true }) as MarkedToken[];
    return tokens.map((token) => ({ raw: token.raw, shown: node(token, 0) }));
  } catch {
    return verbatim;
  }
}

/** For text that grows: only its last blocks are parsed again, and the rest keep their elements. */
export function StreamingMarkdown({ text }: { text: string }): VNode {
  const last = useRef({ text: "", blocks: [] as Block[] });
  const before = last.current;
  if (text !== before.text) {
    const tail = before.blocks.slice(-3).reduce((joined, { raw }) => joined + raw, "");
    const goesOn = text.startsWith(before.text) && before.text.endsWith(tail);
    const settled = goesOn ? before.blocks.slice(0, -3) : [];
    last.current = {
      text,
      blocks: [...settled, ...blocksOf(goesOn ? text.slice(before.text.length - tail.length) : text)],
    };
  }
  return <div class="markdown">{last.current.blocks.map(({ shown }) => shown)}</div>;
}

export function Markdown({ text }: { text: string }): VNode {
  const [length, setLength] = useState(SHOWN_CHARACTERS);
  const blocks = useMemo(() => blocksOf(text.slice(0, length)), [text, length]);
  // A long text is drawn over several tasks, so that the page answers in between.
  const [drawn, setDrawn] = useState(TASK_CHARACTERS);
  let left = drawn;
  const ready = blocks.filter(({ raw }) => {
    left -= raw.length;
    return left + raw.length > 0;
  });
  const isWhole = ready.length === blocks.length;
  useLayoutEffect(() => {
    const timer = isWhole ? undefined : setTimeout(() => setDrawn(drawn + TASK_CHARACTERS));
    return () => clearTimeout(timer);
  }, [drawn, isWhole]);
  return (
    <div class="markdown">
      {ready.map(({ shown }) => shown)}
      {isWhole && text.length > length && (
        <Button small onClick={() => setLength(length * 4)}>
          {t("Show more ({count} characters)", { count: text.length - length })}
        </Button>
      )}
    </div>
  );
}
