import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../core/i18n.ts";
import { isDark } from "../core/theme.ts";
import { Button, classes } from "../ui/button.tsx";
import { CopyButton } from "../ui/copy.tsx";
import { Scroller } from "../ui/fold.tsx";
import { useJob } from "./use-job.ts";

const LONGEST_HIGHLIGHTED = 50_000;

function Highlighted({ code, language }: { code: string; language: string }): VNode {
  const html = useJob("highlight", code, language)?.value;
  // highlight.js escapes the code, and adds only spans.
  return html ? <code key="html" dangerouslySetInnerHTML={{ __html: html }} /> : <code>{code}</code>;
}

function Source({ code, language }: { code: string; language: string }): VNode {
  const isPlain = !language || code.length > LONGEST_HIGHLIGHTED;
  return (
    <Scroller>
      <pre>{isPlain ? <code>{code}</code> : <Highlighted code={code} language={language} />}</pre>
    </Scroller>
  );
}

/** It is shown as an image, in which an SVG can neither run script nor load anything. */
function Diagram({ code }: { code: string }): VNode {
  const drawn = useJob("diagram", code, isDark.value);
  if (!drawn?.value) {
    return (
      <>
        <Source code={code} language="" />
        {drawn?.error && <p class="hint">{drawn.error.message}</p>}
      </>
    );
  }
  const [, width] = drawn.value.match(/viewBox="\S+ \S+ ([\d.]+)/) ?? [];
  const source = `data:image/svg+xml,${encodeURIComponent(drawn.value.toWellFormed())}`;
  // A wide one shrinks only while it can still be read, and then scrolls.
  const style = { width: `${width}px`, minWidth: `${Number(width) * 0.7}px` };
  return (
    <Scroller class="diagram">
      <img src={source} style={style} alt={t("Diagram")} />
    </Scroller>
  );
}

export function CodeBlock({ code, language }: { code: string; language: string }): VNode {
  const [showsSource, setShowsSource] = useState(false);
  const isDiagram = language === "mermaid";
  return (
    <div class="code">
      <div class={classes("code-bar", !language && "bare")}>
        <span class="grow clip">{language}</span>
        {isDiagram && (
          <Button kind="ghost" small aria-pressed={showsSource} onClick={() => setShowsSource(!showsSource)}>
            {t("Source")}
          </Button>
        )}
        <CopyButton text={code} />
      </div>
      {isDiagram && !showsSource ? <Diagram code={code} /> : <Source code={code} language={language} />}
    </div>
  );
}

const SHOWN_OUTPUT = 20_000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes start with one
const COLOUR_CODES = /\u001b\[[\d;?]*[a-z]/gi;

/** A program's output or any other plain text. Of a long one it shows the end, until asked for more. */
export function Output({ text, command }: { text: string; command?: string }): VNode {
  const [shown, setShown] = useState(SHOWN_OUTPUT);
  return (
    <div class="output">
      <Scroller>
        {command && <pre class="accent">$ {command}</pre>}
        {text.length > shown && (
          <button type="button" class="link" onClick={() => setShown(shown * 4)}>
            {t("Show earlier")}
          </button>
        )}
        <pre>{text.slice(-shown).replace(COLOUR_CODES, "")}</pre>
      </Scroller>
      <CopyButton text={text || (command ?? "")} />
    </div>
  );
}
