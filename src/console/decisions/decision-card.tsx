import { CirclePause, CircleQuestionMark, FolderOpen, type LucideIcon, ShieldAlert } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { DecisionView } from "../../bus/decisions.ts";
import type { DecisionOption } from "../../store/schema/bus.ts";
import { asText } from "../card/steps.tsx";
import { api, messageOf, path } from "../core/api.ts";
import { duration, nowBySecond } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { threadUrl } from "../core/router.ts";
import { busySeats } from "../state/team.ts";
import { FileDiff } from "../text/diff.tsx";
import { Button, classes } from "../ui/button.tsx";
import { Scroller } from "../ui/fold.tsx";
import { isComposing, isStray, isTyping } from "../ui/keys.ts";
import { lazy } from "../ui/lazy.tsx";
import { Notice } from "../ui/states.tsx";

const DecisionFields = lazy(async () => (await import("./decision-fields.tsx")).DecisionFields);

const ICONS = new Map<string, LucideIcon>([
  ["permission", ShieldAlert],
  ["pause", CirclePause],
  ["workspace", FolderOpen],
]);

const ORDER = ["allow_once", "reject", "reject_once", "allow_always", "reject_always"];

/** Characters that hide or reorder text are spelled out, so that a command cannot look like another. */
const revealed = (text: string): string =>
  text.replace(
    /[^\P{Cc}\n\t]|\p{Bidi_Control}|[\u200b\u2060\ufeff]/gu,
    (each) => `\\u{${each.charCodeAt(0).toString(16)}}`,
  );

function Expiry({ at }: { at: string }): VNode {
  return <span class="hint">{t("Expires in {time}", { time: duration(Date.parse(at) - nowBySecond()) })}</span>;
}

/** All of what is asked, never cut: the person approves what they see. */
function Detail({ decision: { detail, agent_id } }: { decision: DecisionView }): VNode {
  const { text, command, paths = [], diffs = [], input } = detail;
  const root = busySeats.value.find(({ id }) => id === agent_id)?.workspace;
  const verbatim = [
    command,
    paths.filter((each) => !diffs.some((diff) => diff.path === each)).join("\n"),
    input != null && asText(input),
  ];
  return (
    <>
      {text && <p class="verbatim">{revealed(text.replaceAll("\r\n", "\n"))}</p>}
      {verbatim.map(
        (each, at) =>
          each && (
            <Scroller key={at} class="asked">
              <pre>{revealed(each)}</pre>
            </Scroller>
          ),
      )}
      {diffs.map((diff, at) => (
        <FileDiff key={at} diff={{ ...diff, path: revealed(diff.path) }} root={root} />
      ))}
    </>
  );
}

/** Ticks the choice with that number, in the question that has the focus or else the first, and goes on to the next. */
function pickChoice({ key, target, currentTarget }: KeyboardEvent): void {
  const questions = [...(currentTarget as Element).querySelectorAll("fieldset")];
  const at = Math.max(
    0,
    questions.findIndex((each) => each.contains(target as Node)),
  );
  const choice = questions[at]?.querySelectorAll<HTMLInputElement>(".check input")[Number(key) - 1];
  choice?.click();
  if (choice?.type === "radio") questions[at + 1]?.querySelector("input")?.focus();
}

interface CardProps {
  decision: DecisionView;
  showsThread: boolean;
  /** Until it is, the card takes no answer. */
  isReady: boolean;
}

export function DecisionCard({ decision, showsThread, isReady }: CardProps): VNode {
  const { id, kind, title, fields, expires_at } = decision;
  // Agents list these in any order, and a digit should mean the same for all of them.
  const options = decision.options.toSorted((a, b) => ORDER.indexOf(a.kind ?? "") - ORDER.indexOf(b.kind ?? ""));
  const [values, setValues] = useState<Record<string, unknown>>(() =>
    // A box that is left unticked is an answer too.
    Object.fromEntries(
      fields.filter(({ type }) => type === "boolean").map((field) => [field.id, field.default ?? false]),
    ),
  );
  const [chosen, setChosen] = useState<string>();
  const [error, setError] = useState<string>();
  const Icon = ICONS.get(kind) ?? CircleQuestionMark;

  const usual = options.find((option) => option.kind === "allow_once") ?? options.find((option) => !option.kind);
  // In a question the digits belong to its choices: 2 must mean the second of them, and never Skip.
  const hasChoices = fields.some(({ type }) => type === "choice" || type === "choices");
  const keyOf = (option: DecisionOption, at: number): string | undefined =>
    hasChoices ? (option === usual ? "Enter" : undefined) : at < 9 ? String(at + 1) : undefined;

  async function answer(option: DecisionOption | undefined): Promise<void> {
    if (!option || chosen || !isReady) return;
    setChosen(option.id);
    try {
      await api.post(path`/api/decisions/${id}`, { option: option.id, values });
    } catch (failure) {
      setError(messageOf(failure));
      setChosen(undefined);
    }
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!isReady || event.repeat || event.altKey || isComposing(event)) return;
    const isModified = event.ctrlKey || event.metaKey;
    if (event.key === "Enter") {
      if (isModified || (hasChoices && (event.target as Element).matches(".decision, input"))) void answer(usual);
    } else if (isModified || isTyping(event) || isStray(event)) return;
    else if (hasChoices) pickChoice(event);
    else void answer(options[Number(event.key) - 1]);
  }

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: with the focus on it, a digit picks an option
    <section class="decision" aria-label={title} tabIndex={0} onKeyDown={onKeyDown}>
      <header>
        <Icon class="warn" />
        <h2 class="grow">{title}</h2>
        {showsThread && (
          <a class="link clip" href={threadUrl(decision.thread_id)}>
            {decision.thread_topic}
          </a>
        )}
      </header>
      <Detail decision={decision} />
      {fields.length > 0 && <DecisionFields title={title} fields={fields} values={values} onChange={setValues} />}
      {error && <Notice tone="bad">{error}</Notice>}
      <footer class="row wrap">
        {options.map((option, at) => (
          <Button
            key={option.id}
            class={classes(option === usual && "urgent")}
            busy={chosen === option.id}
            aria-disabled={!isReady}
            aria-keyshortcuts={keyOf(option, at)}
            // The second click of a double click would land on the decision that has moved up into this one's place.
            onClick={({ detail }) => detail < 2 && void answer(option)}
          >
            {t(option.label)}
            {keyOf(option, at) && (
              <span class="key" aria-hidden="true">
                <kbd>{keyOf(option, at)}</kbd>
              </span>
            )}
          </Button>
        ))}
        <span class="grow" />
        {expires_at && <Expiry at={expires_at} />}
      </footer>
    </section>
  );
}
