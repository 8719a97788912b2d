import { ScrollText } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Metrics } from "../../bus/metrics.ts";
import type { LogLine } from "../../log.ts";
import { dateTimeOf, duration } from "../core/format.ts";
import { language, t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { CopyButton } from "../ui/copy.tsx";
import { Check } from "../ui/fields.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

function Figures({ metrics: { uptime_seconds, threads, messages, agents } }: { metrics: Metrics }): VNode {
  const figures: [string, string | number][] = [
    [t("Running for"), duration(uptime_seconds * 1000)],
    [t("Threads"), threads.total],
    [t("Messages"), messages.total],
    [t("Agents online"), agents.online],
  ];
  return (
    <dl class="columns figures">
      {figures.map(([name, value]) => (
        <div key={name} class="card">
          <dt class="hint">{name}</dt>
          <dd>{value.toLocaleString(language.value)}</dd>
        </div>
      ))}
    </dl>
  );
}

export function LogPage(): VNode {
  const log = useResource<LogLine[]>("/api/log", ({ type }) => type === "log.line");
  const metrics = useResource<Metrics>("/api/metrics").data;
  const [onlyProblems, setOnlyProblems] = useState(false);
  const lines = log.data?.filter(({ level }) => !onlyProblems || level !== "info") ?? [];
  const actions = (
    <>
      <Check label={t("Problems only")} checked={onlyProblems} onChange={setOnlyProblems} />
      <CopyButton text={lines.map(({ time, level, text }) => `${time} ${level} ${text}`).join("\n")} />
    </>
  );
  return (
    <Page title={t("Log")} actions={actions}>
      {metrics && <Figures metrics={metrics} />}
      <Loaded of={log}>
        {() =>
          lines.length ? (
            <ol class="log mono">
              {lines.toReversed().map(({ time, level, text }, at) => (
                <li key={lines.length - at}>
                  <time class="muted">{dateTimeOf(time)}</time>
                  <span class={{ info: "", warn: "warn", error: "bad" }[level]}>{text}</span>
                </li>
              ))}
            </ol>
          ) : (
            <Empty
              icon={ScrollText}
              title={t("Nothing has been logged")}
              text={t("New lines appear here as they are written.")}
            />
          )
        }
      </Loaded>
    </Page>
  );
}
