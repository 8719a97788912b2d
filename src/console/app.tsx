import { computed, useSignalEffect } from "@preact/signals";
import { Unplug } from "lucide-preact";
import type { ComponentType, VNode } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { connection } from "./core/events.ts";
import { t } from "./core/i18n.ts";
import { navigate, place } from "./core/router.ts";
import { isOperator, status } from "./core/session.ts";
import { isFramed } from "./core/storage.ts";
import { Home } from "./pages/home.tsx";
import { SignIn } from "./pages/sign-in.tsx";
import { openNewThread } from "./people/open.tsx";
import { onShortcut } from "./shortcuts.tsx";
import { Sidebar } from "./sidebar/sidebar.tsx";
import { decisions, followDecisions } from "./state/decisions.ts";
import { followTeam } from "./state/team.ts";
import { followThreads } from "./state/threads.ts";
import { StatusBar } from "./status-bar.tsx";
import { isFirstPageShown, ThreadPage } from "./thread/thread-page.tsx";
import { classes } from "./ui/button.tsx";
import { Dialogs } from "./ui/dialog.tsx";
import { lazy } from "./ui/lazy.tsx";
import { isDrawerOpen, Page, pageTitle } from "./ui/page.tsx";
import { Empty, Loading } from "./ui/states.tsx";
import { Toasts } from "./ui/toast.tsx";

const OPEN_PAGES = new Map<string, ComponentType>([
  ["search", lazy(async () => (await import("./pages/search.tsx")).SearchPage)],
  ["settings", lazy(async () => (await import("./settings/settings.tsx")).Settings)],
]);

const OPERATOR_PAGES = new Map<string, ComponentType>([
  ["needs-you", lazy(async () => (await import("./pages/needs-you.tsx")).NeedsYou)],
  ["log", lazy(async () => (await import("./pages/log.tsx")).LogPage)],
  ["trash", lazy(async () => (await import("./pages/trash.tsx")).TrashPage)],
]);

function CurrentPage(): VNode {
  const [name = "", id] = place.value.parts;
  useEffect(() => {
    isDrawerOpen.value = false;
    if (name !== "new" || !isOperator.value) return;
    navigate("/", { replace: true });
    openNewThread();
  }, [place.value]);
  if (name === "threads" && id) return <ThreadPage key={id} id={id} />;
  const Shown = OPEN_PAGES.get(name) ?? (isOperator.value ? OPERATOR_PAGES.get(name) : undefined) ?? Home;
  return <Shown />;
}

function Workspace(): VNode {
  useLayoutEffect(() => {
    if (isOperator.value) {
      followTeam();
      followDecisions();
    }
    document.addEventListener("keydown", onShortcut);
  }, []);
  const isShown = isFirstPageShown.value;
  useEffect(() => {
    if (isShown) followThreads();
  }, [isShown]);
  useSignalEffect(() => {
    const count = decisions.value.length;
    document.title = `${count ? `(${count}) ` : ""}${pageTitle.value} · Parley`;
  });
  return (
    <div class={classes("app", isFramed && "embedded")}>
      <Sidebar />
      <main>
        <CurrentPage />
      </main>
      <StatusBar />
      <Dialogs />
      <Toasts />
    </div>
  );
}

let hasStarted = false;

/** Nothing is read before the event stream is open, so that no change falls between the two. */
const stage = computed(() => {
  hasStarted ||= connection.value === "live";
  if (status.value === "locked") return "locked";
  return hasStarted ? "started" : connection.value;
});

export function App(): VNode {
  if (stage.value === "started") return <Workspace />;
  if (stage.value === "connecting") return <Loading />;
  return (
    <main class="alone">
      {stage.value === "locked" ? (
        <Page title="Parley">
          <SignIn />
        </Page>
      ) : (
        <Empty
          icon={Unplug}
          title={t("Parley cannot be reached. Reconnecting…")}
          text={t("Start it with “parley”, and this page carries on.")}
        />
      )}
    </main>
  );
}
