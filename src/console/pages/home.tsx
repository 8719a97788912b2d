import { ArrowRight, SquarePen } from "lucide-preact";
import type { VNode } from "preact";
import { age, baseName } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { navigate, threadUrl } from "../core/router.ts";
import { isOperator } from "../core/session.ts";
import { openNewThread } from "../people/open.tsx";
import { ThreadMark } from "../sidebar/thread-list.tsx";
import { adapters, readyAdapters } from "../state/team.ts";
import { listedThreads } from "../state/threads.ts";
import { Avatar } from "../ui/avatar.tsx";
import { Button } from "../ui/button.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Loading } from "../ui/states.tsx";
import { Connect } from "./connect.tsx";
import { SignIn } from "./sign-in.tsx";

function FoundAgents(): VNode {
  const ready = readyAdapters.value;
  if (!adapters.value) return <Loading />;
  return (
    <Section
      title={t("Agents on this machine")}
      text={
        ready.length
          ? t("Pick one to start a thread with it.")
          : t("None was found. Parley can install Claude, Codex, Gemini and others for you.")
      }
      actions={
        <Button onClick={() => navigate("/settings/agents")}>
          {ready.length ? t("Manage agents") : t("Install an agent")}
        </Button>
      }
    >
      <div class="agent-grid">
        {ready.map((adapter) => (
          <button
            key={adapter.id}
            type="button"
            class="card row"
            onClick={() => openNewThread({ adapter: adapter.id })}
          >
            <Avatar handle={adapter.id} adapter={adapter} />
            <span class="grow">
              <strong class="clip">{adapter.name}</strong>
              <span class="hint clip">@{adapter.id}</span>
            </span>
            <ArrowRight class="muted" />
          </button>
        ))}
      </div>
    </Section>
  );
}

export function Home(): VNode {
  const recent = listedThreads.value.filter(({ parent_id }) => !parent_id).slice(0, 5);
  return (
    <Page title={t("Home")}>
      <div class="hero">
        <h2>{t("One thread for you and all your agents")}</h2>
        <p class="muted">
          {t("Mention an agent to put it to work. Agents hand work to each other, and ask you when it matters.")}
        </p>
        {isOperator.value && (
          <Button kind="primary" icon={SquarePen} onClick={() => openNewThread()}>
            {t("Start a thread")}
          </Button>
        )}
      </div>
      {!isOperator.value && <SignIn />}
      {recent.length > 0 && (
        <Section title={t("Recent threads")}>
          <div class="list">
            {recent.map((thread) => (
              <a key={thread.id} href={threadUrl(thread.id)}>
                <ThreadMark thread={thread} />
                <span class="clip grow">{thread.topic}</span>
                <span class="hint">
                  {[baseName(thread.workspace ?? ""), age(thread.updated_at)].filter(Boolean).join(" · ")}
                </span>
              </a>
            ))}
          </div>
        </Section>
      )}
      {isOperator.value && <FoundAgents />}
      <Connect />
    </Page>
  );
}
