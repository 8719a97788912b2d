import { Trash } from "lucide-preact";
import type { VNode } from "preact";
import type { ThreadPage } from "../../bus/thread-list.ts";
import type { ThreadView } from "../../bus/threads.ts";
import { api, path } from "../core/api.ts";
import { dateTimeOf } from "../core/format.ts";
import { plural, t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { Button } from "../ui/button.tsx";
import { confirmThen } from "../ui/dialog.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

function Trashed({ thread: { id, topic, latest_seq, deleted_at } }: { thread: ThreadView }): VNode {
  const question = {
    title: t("Delete for good?"),
    text: t("“{topic}” and its delegated tasks are erased. This cannot be undone.", { topic }),
    submit: t("Delete for good"),
  };
  return (
    <li class="wrap">
      <span class="grow wide">
        <strong>{topic}</strong>
        <span class="hint">
          {plural(latest_seq, "{count} message", "{count} messages")} ·{" "}
          {t("Deleted {time}", { time: dateTimeOf(deleted_at as string) })}
        </span>
      </span>
      <Button small onClick={() => api.post(path`/api/threads/${id}/restore`)}>
        {t("Restore")}
      </Button>
      <Button small kind="ghost" onClick={() => confirmThen(question, () => api.post(path`/api/threads/${id}/purge`))}>
        {t("Delete for good")}
      </Button>
    </li>
  );
}

export function TrashPage(): VNode {
  const trash = useResource<ThreadPage<ThreadView>>("/api/threads?trash=true&order=activity", ({ type }) =>
    ["thread.deleted", "thread.restored", "thread.purged"].includes(type),
  );
  const kept = t("A deleted thread stays in the trash for 30 days.");
  return (
    <Page title={t("Trash")}>
      <Loaded of={trash}>
        {({ threads }) => {
          const ids = new Set(threads.map(({ id }) => id));
          if (!ids.size) return <Empty icon={Trash} title={t("The trash is empty")} text={kept} />;
          return (
            <div class="stack">
              <p class="muted">{kept}</p>
              <ul class="list">
                {threads.map(
                  (thread) => !ids.has(thread.parent_id ?? "") && <Trashed key={thread.id} thread={thread} />,
                )}
              </ul>
            </div>
          );
        }}
      </Loaded>
    </Page>
  );
}
