import { signal } from "@preact/signals";
import type { DecisionView } from "../../bus/decisions.ts";
import { api } from "../core/api.ts";
import { upsert, without } from "../core/lists.ts";
import { mirror } from "../core/mirror.ts";
import { navigate, threadUrl } from "../core/router.ts";
import { remembered } from "../core/storage.ts";

/** The open ones, oldest first. */
export const decisions = signal<DecisionView[]>([]);
export const wantsNotifications = remembered("notifications", false);

const notices = new Map<string, Notification>();

function notify({ id, title, thread_id, thread_topic }: DecisionView): void {
  if (!wantsNotifications.value || document.hasFocus() || window.Notification?.permission !== "granted") return;
  const notice = new Notification(thread_topic, { body: title, tag: id });
  notices.set(id, notice);
  notice.onclick = () => {
    window.focus();
    navigate(threadUrl(thread_id));
  };
}

export function followDecisions(): void {
  // The decisions of a thread that has ended are hidden, and come back with it.
  const reload = (): void => void copy.reload();
  const copy = mirror(
    () => api.get<DecisionView[]>("/api/decisions"),
    (list) => (decisions.value = list),
    {
      "decision.opened"(decision) {
        decisions.value = upsert(decisions.value, decision);
        notify(decision);
      },
      "decision.closed"({ id }) {
        decisions.value = without(decisions.value, id);
        notices.get(id)?.close();
        notices.delete(id);
      },
      "thread.state": reload,
      "thread.deleted": reload,
      "thread.restored": reload,
    },
  );
}
