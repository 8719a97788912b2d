import { Bell, Inbox } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { WorktreeView } from "../../team/worktrees/views.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { DecisionList } from "../decisions/decision-list.tsx";
import { WorktreeRow } from "../people/worktree-row.tsx";
import { setNotifications } from "../settings/preferences.tsx";
import { decisions, wantsNotifications } from "../state/decisions.ts";
import { Button } from "../ui/button.tsx";
import { moveFocus } from "../ui/keys.ts";
import { Page, Section } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";

export function NeedsYou(): VNode {
  const open = decisions.value;
  const list = useRef<HTMLDivElement>(null);
  const unmerged = useResource<WorktreeView[]>("/api/worktrees", ({ type }) => type === "worktree.changed").data ?? [];

  // When one is answered the keyboard goes on to the next.
  useEffect(() => {
    if (document.activeElement?.closest("main, dialog")) return;
    list.current?.querySelector<HTMLElement>(".decision")?.focus();
  }, [open[0]?.id, open.length]);

  function onKeyDown(event: KeyboardEvent): void {
    if (!(event.target as Element).matches(".decision, button")) return;
    if (!moveFocus(event, ".decision")) moveFocus(event, ".decision", ["k", "j"]);
  }

  const notify = !wantsNotifications.value && (
    <Button small icon={Bell} onClick={() => setNotifications(true)}>
      {t("Notify me")}
    </Button>
  );
  return (
    <Page title={t("Needs you")} actions={notify}>
      {open.length ? (
        // biome-ignore lint/a11y/noStaticElementInteractions: it moves the focus among the cards inside
        <div class="stack" ref={list} onKeyDown={onKeyDown}>
          <p class="hint wide-only">{t("Press a number to answer, and ↑ or ↓ to move.")}</p>
          <DecisionList list={open} />
        </div>
      ) : (
        <Empty
          icon={Inbox}
          title={t("Nothing needs you")}
          text={t("Permissions, questions and paused threads appear here.")}
        />
      )}
      {unmerged.length > 0 && (
        <Section title={t("Work that is not merged")}>
          <div class="list">
            {unmerged.map((each) => (
              <WorktreeRow key={each.id} worktree={each} hint={`${each.thread_topic} · ${each.branch}`} />
            ))}
          </div>
        </Section>
      )}
    </Page>
  );
}
