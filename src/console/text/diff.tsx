import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Diff } from "../../adapters/acp/card-types.ts";
import { t } from "../core/i18n.ts";
import { Fold, Scroller } from "../ui/fold.tsx";
import { useJob } from "./use-job.ts";

interface Line {
  kind: "hunk" | "added" | "removed" | "same";
  text: string;
  before?: number;
  after?: number;
  /** The line that this one replaces or is replaced by. */
  twin?: string;
}

const SHOWN_LINES = 300;

function parse(patch: string): Line[] {
  const lines: Line[] = [];
  let [before, after] = [0, 0];
  let removed: Line[] = [];
  let paired = 0;
  for (const raw of patch.replace(/\n$/, "").split("\n")) {
    const text = raw.slice(1);
    const hunk = raw.match(/^@@ -(\d+)\S* \+(\d+)/);
    if (raw[0] === "\\") continue;
    if (raw[0] !== "+" && (raw[0] !== "-" || paired)) [removed, paired] = [[], 0];
    if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      lines.push({ kind: "hunk", text: raw });
    } else if (raw[0] === "-") {
      const line: Line = { kind: "removed", text, before: before++ };
      lines.push(line);
      removed.push(line);
    } else if (raw[0] === "+") {
      const twin = removed[paired++];
      if (twin) twin.twin = text;
      lines.push({ kind: "added", text, after: after++, twin: twin?.text });
    } else lines.push({ kind: "same", text, before: before++, after: after++ });
  }
  return lines;
}

/** Marks the stretch in which a line differs from its twin, if the two have much in common. */
function marked({ text, twin }: Line): ComponentChildren {
  if (twin === undefined) return text;
  const [mine, theirs] = [text.split(/\b/), twin.split(/\b/)];
  const most = Math.min(mine.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && mine[start] === theirs[start]) start++;
  while (start + end < most && mine.at(-1 - end) === theirs.at(-1 - end)) end++;
  const changed = mine.slice(start, mine.length - end).join("");
  if (changed.length > 0.7 * text.trim().length) return text;
  return [mine.slice(0, start).join(""), <b key="changed">{changed}</b>, mine.slice(mine.length - end).join("")];
}

/** Unified hunks, with line numbers. */
export function Patch({ patch }: { patch: string }): VNode {
  const lines = useMemo(() => parse(patch), [patch]);
  const [shown, setShown] = useState(SHOWN_LINES);
  return (
    <Scroller class="patch">
      {lines.slice(0, shown).map((line, at) => (
        <div key={at} class={line.kind}>
          <i>{line.before}</i>
          <i>{line.after}</i>
          <span>{marked(line)}</span>
        </div>
      ))}
      {lines.length > shown && (
        <button type="button" class="link" onClick={() => setShown(shown * 4)}>
          {t("Show more ({count} lines)", { count: lines.length - shown })}
        </button>
      )}
    </Scroller>
  );
}

export function Counts({ added, removed }: { added: number; removed: number }): VNode {
  return (
    <span class="counts">
      <span class="good">+{added}</span> <span class="bad">−{removed}</span>
    </span>
  );
}

const prefixed = (sign: string, text: string): string[] => text.split("\n").map((line) => sign + line);

export function FileDiff({ diff: { path, old_text, new_text }, root }: { diff: Diff; root?: string | null }): VNode {
  const compared = useJob("compare", old_text ?? "", new_text);
  const lines = useMemo(() => {
    if (!compared) return [];
    if (!compared.value) return ["@@ -1 +1 @@", ...prefixed("-", old_text ?? ""), ...prefixed("+", new_text)];
    return compared.value.flatMap((hunk) => [
      `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
      ...hunk.lines,
    ]);
  }, [compared]);
  const count = (sign: string): number => lines.filter((line) => line[0] === sign).length;
  const summary = (
    <>
      <span class="mono grow">{relativeTo(root, path)}</span>
      {compared && <Counts added={count("+")} removed={count("-")} />}
    </>
  );
  return (
    <Fold class="file" summary={summary} startOpen>
      {() => lines.length > 0 && <Patch patch={lines.join("\n")} />}
    </Fold>
  );
}

/** A path without the folder that it is in, if it is plainly in there. */
export function relativeTo(root: string | null | undefined, path: string): string {
  const isInside = root && path.startsWith(root) && /^[\\/]/.test(path.slice(root.length)) && !path.includes("..");
  return isInside ? path.slice(root.length + 1) : path;
}
