import {
  Ban,
  Brain,
  Circle,
  CircleCheck,
  CircleDot,
  CircleX,
  FileInput,
  FilePen,
  FileText,
  Globe,
  type LucideIcon,
  Search,
  Terminal,
  Trash,
  Wrench,
} from "lucide-preact";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Card, CardPart, PlanEntry, ToolPart, Usage } from "../../adapters/acp/card-types.ts";
import { compact } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { Output } from "../text/code.tsx";
import { FileDiff, relativeTo } from "../text/diff.tsx";
import { Markdown, StreamingMarkdown } from "../text/markdown.tsx";
import { Spinner } from "../ui/button.tsx";
import { Fold } from "../ui/fold.tsx";
import { Badge } from "../ui/states.tsx";

const TOOL_ICONS = new Map<string, LucideIcon>([
  ["read", FileText],
  ["edit", FilePen],
  ["delete", Trash],
  ["move", FileInput],
  ["search", Search],
  ["execute", Terminal],
  ["think", Brain],
  ["fetch", Globe],
]);

/** Of a longer answer that is still being written, only the end is shown. */
const LIVE_CHARACTERS = 16_000;

export const asText = (input: unknown): string => (typeof input === "string" ? input : JSON.stringify(input, null, 2));

/** Some agents wrap a tool's output in a Markdown fence. */
const unfenced = (text: string): string => text.match(/^(`{3,})[\w-]*\n(.*)\n\1\s*$/s)?.[2] ?? text;

function ToolStatus({ part: { status, permission } }: { part: ToolPart }): VNode | null {
  if (permission === "rejected") return <Badge tone="bad">{t("Rejected")}</Badge>;
  if (status === "failed") return <CircleX class="bad" role="img" aria-label={t("Failed")} />;
  if (status === "cancelled") return <Ban role="img" aria-label={t("Stopped")} />;
  if (status === "completed") return <CircleCheck class="good" role="img" aria-label={t("Done")} />;
  return <Spinner />;
}

function Tool({ part, root }: { part: ToolPart; root?: string | null }): VNode {
  const { title, kind, command, input, paths, diffs, text } = part;
  const Icon = TOOL_ICONS.get(kind) ?? Wrench;
  const name = (root ? title.replaceAll(`${root}/`, "") : title).slice(0, 300);
  const subject = command?.slice(0, 300) ?? (paths[0] && relativeTo(root, paths[0]));
  const summary = (
    <>
      <Icon />
      <span class="clip step-title">{name}</span>
      {subject && !name.includes(subject) && <code class="clip">{subject}</code>}
      <ToolStatus part={part} />
    </>
  );
  return (
    <Fold class="step" summary={summary}>
      {() => (
        <>
          {!command && !diffs.length && input != null && <Output text={asText(input)} />}
          {diffs.map((diff, at) => (
            <FileDiff key={at} diff={diff} root={root} />
          ))}
          {(text || command) && <Output command={command} text={unfenced(text)} />}
          {!text && !diffs.length && <p class="hint">{t("No output")}</p>}
        </>
      )}
    </Fold>
  );
}

function Step({ part, root }: { part: CardPart; root?: string | null }): VNode {
  if (part.type === "tool") return <Tool part={part} root={root} />;
  if (part.type === "text") {
    // The start moves in jumps, so that between them the text only grows.
    const start = Math.max(0, Math.floor(part.text.length / LIVE_CHARACTERS) - 1) * LIVE_CHARACTERS;
    return <StreamingMarkdown text={start ? `…${part.text.slice(start)}` : part.text} />;
  }
  const summary = (
    <>
      <Brain />
      <span class="clip step-title">{t("Thinking")}</span>
      <span class="clip">{part.text.slice(0, 200).replaceAll("**", "")}</span>
    </>
  );
  return (
    <Fold class="step thought" summary={summary}>
      {() => <Markdown text={part.text} />}
    </Fold>
  );
}

function Plan({ plan }: { plan: PlanEntry[] }): VNode {
  const icons = { pending: Circle, in_progress: CircleDot, completed: CircleCheck };
  const names = { pending: t("To do"), in_progress: t("Working"), completed: t("Done") };
  return (
    <ul class="plan" aria-label={t("Plan")}>
      {plan.map(({ content, status }, at) => {
        const Icon = icons[status];
        return (
          <li key={at} class={status}>
            <Icon role="img" aria-label={names[status]} />
            <span class="grow">{content}</span>
          </li>
        );
      })}
    </ul>
  );
}

/** A step is drawn again only when its part has changed. */
function StillStep({ part, root }: { part: CardPart; root?: string | null }): VNode {
  return useMemo(() => <Step part={part} root={root} />, [part, root]);
}

interface StepsProps {
  card: Card;
  /** The folder that paths are shown from. */
  root?: string | null;
  /** How many of the last steps are shown at first. */
  last: number;
  /** The turn's text is left out where its message is beside it. */
  withText?: boolean;
}

export function Steps({ card: { parts, plan }, root, last, withText }: StepsProps): VNode {
  const [from, setFrom] = useState<number>();
  const start = Math.max(0, from ?? parts.length - last);
  return (
    <div class="steps">
      {plan.length > 0 && <Plan plan={plan} />}
      {start > 0 && (
        <button type="button" class="hint link" onClick={() => setFrom(start - 200)}>
          {t("Show earlier steps ({count})", { count: start })}
        </button>
      )}
      {parts
        .slice(start)
        .map(
          (part, at) => (withText || part.type !== "text") && <StillStep key={start + at} part={part} root={root} />,
        )}
    </div>
  );
}

export function ContextUse({ usage }: { usage: Usage | null }): VNode | null {
  if (!usage?.used || !usage.size) return null;
  const percent = Math.min(100, Math.round((100 * usage.used) / usage.size));
  return (
    <span
      class="context"
      title={t("{used} of {size} tokens", { used: compact(usage.used), size: compact(usage.size) })}
    >
      <i style={{ "--part": `${percent}%` }} />
      {t("{percent}% context", { percent })}
    </span>
  );
}
