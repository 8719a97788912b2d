import { CircleCheck, CircleDashed, CircleX, KeyRound, Stethoscope } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AuthMethodView, Check, Preflight } from "../../adapters/views.ts";
import { api, path } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { useEvents, useResource } from "../core/resource.ts";
import { Markdown } from "../text/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { Snippet } from "../ui/copy.tsx";
import { Section } from "../ui/page.tsx";
import { Loaded, Notice } from "../ui/states.tsx";

function CheckRow({ id, status, detail }: Check): VNode {
  const names = {
    platform: t("Platform"),
    runtime: t("Runtime"),
    install: t("Program"),
    handshake: t("ACP handshake"),
    login: t("Login"),
  };
  const marks = {
    pass: <CircleCheck class="good" role="img" aria-label={t("Passed")} />,
    fail: <CircleX class="bad" role="img" aria-label={t("Failed")} />,
    skip: <CircleDashed class="muted" />,
  };
  return (
    <li>
      {marks[status]}
      <div class="grow">
        <strong>{names[id]}</strong>
        {status === "fail" ? (
          <Markdown text={detail} />
        ) : (
          <span class="hint">{status === "skip" ? t("Not tried.") : detail}</span>
        )}
      </div>
    </li>
  );
}

export function PreflightCard({ id }: { id: string }): VNode {
  const [result, setResult] = useState<Preflight>();
  const run = async (): Promise<void> => setResult(await api.post<Preflight>(path`/api/adapters/${id}/check`));
  const button = (
    <Button icon={Stethoscope} onClick={run}>
      {t("Run checks")}
    </Button>
  );
  return (
    <Section
      title={t("Preflight")}
      text={t("Starts the agent as a thread would, and sends it no prompt.")}
      actions={button}
    >
      {result && (
        <ul class="list agent-checks">
          {result.checks.map((check) => (
            <CheckRow key={check.id} {...check} />
          ))}
        </ul>
      )}
    </Section>
  );
}

function Method({ adapter, method }: { adapter: string; method: AuthMethodView }): VNode {
  const { id, name, description, terminal } = method;
  // The id is the agent's own text, and this line is pasted into a shell.
  const command = `parley agents login ${adapter}${/^\w[\w.-]*$/.test(id) ? ` ${id}` : ""}`;
  return (
    <li>
      <div class="grow stack tight">
        <strong>{name}</strong>
        {description && <span class="hint">{description}</span>}
        {terminal && <span class="hint">{t("Run this in a terminal:")}</span>}
        {terminal && <Snippet text={command} />}
      </div>
      {!terminal && (
        <Button onClick={() => api.post(path`/api/adapters/${adapter}/login`, { method: id })}>{t("Log in")}</Button>
      )}
    </li>
  );
}

export function Login({ id }: { id: string }): VNode {
  const [isAsked, setAsked] = useState(false);
  const [isDone, setDone] = useState(false);
  const methods = useResource<AuthMethodView[]>(isAsked ? path`/api/adapters/${id}/login` : undefined);
  useEvents(({ type, payload }) => type === "adapter.logged_in" && payload.id === id && setDone(true));
  const button = !isAsked && (
    <Button icon={KeyRound} onClick={() => setAsked(true)}>
      {t("Show ways to log in")}
    </Button>
  );
  return (
    <Section
      title={t("Login")}
      text={t("Most agents need one. An API key goes under environment variables.")}
      actions={button}
    >
      {isDone && <Notice tone="good">{t("Logged in. Turns that failed for want of a login are retried.")}</Notice>}
      {isAsked && (
        <Loaded of={methods}>
          {(list) =>
            list.length ? (
              <ul class="list">
                {list.map((method) => (
                  <Method key={method.id} adapter={id} method={method} />
                ))}
              </ul>
            ) : (
              <Notice>{t("It offers none. Log in with its own program, or set its API key below.")}</Notice>
            )
          }
        </Loaded>
      )}
    </Section>
  );
}
