import type { VNode } from "preact";
import type { Metrics } from "../bus/metrics.ts";
import { connection } from "./core/events.ts";
import { plural, t } from "./core/i18n.ts";
import { useResource } from "./core/resource.ts";
import { threadUrl } from "./core/router.ts";
import { isOperator, status } from "./core/session.ts";
import { openShortcuts } from "./shortcuts.tsx";
import { decisions } from "./state/decisions.ts";
import { busySeats } from "./state/team.ts";
import { isFirstPageShown } from "./thread/thread-page.tsx";
import { classes } from "./ui/button.tsx";

export function StatusBar(): VNode {
  const isLive = connection.value === "live";
  const metrics = useResource<Metrics>(
    isFirstPageShown.value ? "/api/metrics" : undefined,
    ({ type }) => type === "agent.online" || type === "agent.offline",
  );
  const online = metrics.data?.agents.online ?? 0;
  const working = busySeats.value.filter(({ status }) => status !== "blocked");
  const waiting = decisions.value.length;
  return (
    <footer class={classes("status-bar", !isLive && "lost")}>
      <span role="status">
        <i class={`dot ${isLive ? "working" : "failed"}`} />
        {isLive ? t("Connected") : t("Parley cannot be reached. Reconnecting…")}
      </span>
      {isLive && working[0] && (
        <a href={threadUrl(working[0].thread_id)}>
          {plural(working.length, "{count} agent working", "{count} agents working")}
        </a>
      )}
      {isLive && waiting > 0 && (
        <a class="warn" href="/needs-you">
          {plural(waiting, "{count} decision waiting", "{count} decisions waiting")}
        </a>
      )}
      {isLive && online > 0 && (
        <a class="wide-only" href="/settings/connections">
          {t("{count} online", { count: online })}
        </a>
      )}
      <span class="grow" />
      <button type="button" class="wide-only" onClick={openShortcuts}>
        {t("Shortcuts")}
      </button>
      {isOperator.value ? <a href="/log">{t("Log")}</a> : <a href="/">{t("Not signed in")}</a>}
      <span class="wide-only">{typeof status.value === "object" && `${location.host} · v${status.value.version}`}</span>
    </footer>
  );
}
