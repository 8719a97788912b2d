import { computed } from "@preact/signals";
import { ChevronRight, Plus } from "lucide-preact";
import { Fragment, type VNode } from "preact";
import type { ThreadView } from "../../bus/threads.ts";
import { age, baseName } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { place, threadUrl } from "../core/router.ts";
import { isOperator } from "../core/session.ts";
import { remembered } from "../core/storage.ts";
import { openNewThread } from "../people/open.tsx";
import { decisions } from "../state/decisions.ts";
import { stateNames } from "../state/labels.ts";
import { busySeats } from "../state/team.ts";
import {
  areThreadsLoaded,
  filter,
  hasEnded,
  hasMoreThreads,
  listedThreads,
  showMoreThreads,
  topicFilter,
  unreadIn,
} from "../state/threads.ts";
import { Button, classes } from "../ui/button.tsx";
import { moveFocus } from "../ui/keys.ts";

const folded = remembered<string[]>("folded", []);

const asking = computed(() => new Set(decisions.value.map(({ thread_id }) => thread_id)));
const working = computed(() => new Set(busySeats.value.map(({ thread_id }) => thread_id)));
const openId = computed(() => (place.value.parts[0] === "threads" ? place.value.parts[1] : undefined));

/** What is happening in a thread, or else its state. */
export function ThreadMark({ thread: { id, status } }: { thread: ThreadView }): VNode {
  const [look, label] = asking.value.has(id)
    ? ["asking", t("Needs you")]
    : working.value.has(id)
      ? ["working spin", t("Working")]
      : [status, stateNames()[status]];
  return <i class={`state ${look}`} role="img" aria-label={label} title={label} />;
}

function Row({ thread, depth, isFirst }: { thread: ThreadView; depth: number; isFirst: boolean }): VNode {
  const isOpen = thread.id === openId.value;
  const unread = isOperator.value && !isOpen ? unreadIn(thread) : 0;
  return (
    <a
      class={classes("nav-item", unread && "unread", hasEnded(thread) && "muted")}
      style={{ "--depth": Math.min(depth, 3) }}
      href={threadUrl(thread.id)}
      // The arrow keys move within the list, so that Tab gets past it.
      tabIndex={isOpen || isFirst ? 0 : -1}
      aria-current={isOpen ? "page" : undefined}
      title={thread.topic}
    >
      <ThreadMark thread={thread} />
      <span class="clip grow">{thread.topic}</span>
      {unread ? (
        <span class="count" title={t("Unread")}>
          {unread > 99 ? "99+" : unread}
        </span>
      ) : (
        <span class="hint">{age(thread.updated_at)}</span>
      )}
    </a>
  );
}

export function ThreadList(): VNode {
  const threads = listedThreads.value;
  const ids = new Set(threads.map(({ id }) => id));
  const childrenOf = Map.groupBy(threads, ({ parent_id }) => (parent_id && ids.has(parent_id) ? parent_id : undefined));
  const rows = (thread: ThreadView, depth: number, isFirst = false): VNode[] => [
    <Row key={thread.id} thread={thread} depth={depth} isFirst={isFirst} />,
    ...(childrenOf.get(thread.id) ?? [])
      .toSorted((a, b) => a.created_at.localeCompare(b.created_at))
      .flatMap((child) => rows(child, depth + 1)),
  ];
  // Folders keep their order, so that one does not move away as its threads get busy.
  const groups = [...Map.groupBy(childrenOf.get(undefined) ?? [], ({ workspace }) => workspace ?? "")].sort(
    ([a], [b]) => Number(!a) - Number(!b) || baseName(a).localeCompare(baseName(b)),
  );
  const isFiltered = filter.value !== "all" || topicFilter.value !== "";

  return (
    <nav class="thread-list" aria-label={t("Threads")} onKeyDown={(event) => event.altKey || moveFocus(event, "a")}>
      {groups.map(([workspace, members]) => {
        const isFolded = !isFiltered && groups.length > 1 && folded.value.includes(workspace);
        const name = workspace ? baseName(workspace) : t("No folder");
        const toggle = (): void => {
          folded.value = isFolded ? folded.value.filter((each) => each !== workspace) : [...folded.value, workspace];
        };
        return (
          <Fragment key={workspace}>
            {(workspace || groups.length > 1) && (
              <div class="group">
                <button type="button" class="row grow" title={workspace} aria-expanded={!isFolded} onClick={toggle}>
                  <span class="clip">{name}</span>
                  <ChevronRight class="chevron" />
                </button>
                {isOperator.value && (
                  <Button
                    kind="ghost"
                    small
                    icon={Plus}
                    label={t("New thread in {name}", { name })}
                    onClick={() => openNewThread({ workspace })}
                  />
                )}
              </div>
            )}
            {!isFolded && members.flatMap((thread, at) => rows(thread, 0, at === 0))}
          </Fragment>
        );
      })}
      {areThreadsLoaded.value && !threads.length && (
        <p class="hint">
          {isFiltered ? t("No thread matches. Change the filter to see more.") : t("Your threads will be listed here.")}
        </p>
      )}
      {hasMoreThreads.value && (
        <Button kind="ghost" small onClick={showMoreThreads}>
          {t("Show older threads")}
        </Button>
      )}
    </nav>
  );
}
