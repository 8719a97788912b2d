import { computed, effect, signal, untracked } from "@preact/signals";
import type { ThreadPage } from "../../bus/thread-list.ts";
import type { ThreadState, ThreadView } from "../../bus/threads.ts";
import { api, path } from "../core/api.ts";
import type { Handlers } from "../core/events.ts";
import { fold } from "../core/format.ts";
import { mirror } from "../core/mirror.ts";
import { throttle } from "../core/throttle.ts";

export type ThreadFilter = "all" | "unread" | ThreadState;

const PAGE = 100;

export const filter = signal<ThreadFilter>("all");
export const topicFilter = signal("");

export const areThreadsLoaded = signal(false);

/** The most recently active threads, and those that events have brought since. Never all of them. */
const known = new Map<string, ThreadView>();
const limit = signal(PAGE);
const revision = signal(0);
const changed = throttle(100, () => {
  revision.value = revision.peek() + 1;
});
/** Where the bus has more. */
const cursor = signal<string | null>(null);

export const unreadIn = (thread: ThreadView): number => Math.max(0, thread.latest_seq - thread.read_seq);
export const hasEnded = ({ status }: ThreadView): boolean => status === "closed" || status === "archived";

function passes(thread: ThreadView): boolean {
  if (!fold(thread.topic).includes(fold(topicFilter.value.trim()))) return false;
  if (filter.value !== "all" && filter.value !== "unread") return thread.status === filter.value;
  return thread.status !== "archived" && (filter.value === "all" || unreadIn(thread) > 0);
}

const byActivity = computed(() => {
  revision.value;
  return [...known.values()].sort((a, b) => (a.updated_at < b.updated_at ? 1 : a.updated_at > b.updated_at ? -1 : 0));
});

const passing = computed(() => byActivity.value.filter(passes));

/** What the sidebar shows, most recently active first. */
export const listedThreads = computed(() => passing.value.slice(0, limit.value));
export const hasMoreThreads = computed(() => cursor.value !== null || passing.value.length > limit.value);

export const recentWorkspaces = computed(() => [
  ...new Set(byActivity.value.flatMap(({ workspace, parent_id }) => (workspace && !parent_id ? [workspace] : []))),
]);

export function knownThread(id: string): ThreadView | undefined {
  revision.value;
  return known.get(id);
}

/** Whether a thread is the one with `ancestorId`, or a task delegated from it. */
export function isWithin(id: string | null | undefined, ancestorId: string): boolean {
  return id === ancestorId || (!!id && isWithin(knownThread(id)?.parent_id, ancestorId));
}

export function keepThread(thread: ThreadView): void {
  known.set(thread.id, thread);
  if (known.size > limit.peek() + 1000) {
    revision.value++;
    const dropped = byActivity.peek().slice(limit.peek() + 500);
    for (const { id } of dropped) known.delete(id);
    cursor.value = new Date(Date.parse(dropped[0]?.updated_at ?? "") + 1).toISOString();
  }
  changed();
}

/** The events that carry a thread's whole new state. */
export const onThreadChange = (keep: (thread: ThreadView) => void): Handlers => ({
  "thread.created": keep,
  "thread.updated": keep,
  "thread.state": keep,
  "thread.restored": keep,
});

function readPage(more: Record<string, string> = {}): Promise<ThreadPage<ThreadView>> {
  const query = new URLSearchParams({ order: "activity", limit: String(PAGE), ...more });
  if (filter.value === "unread") query.set("unread", "true");
  else if (filter.value !== "all") query.set("status", filter.value);
  if (topicFilter.value.trim()) query.set("topic", topicFilter.value.trim());
  return api.get(`/api/threads?${query}`);
}

function keepPage(page: ThreadPage<ThreadView>): void {
  cursor.value = page.next_cursor;
  areThreadsLoaded.value = true;
  for (const thread of page.threads) known.set(thread.id, thread);
  revision.value++;
}

export async function showMoreThreads(): Promise<void> {
  if (cursor.value) keepPage(await readPage({ before: cursor.value }));
  limit.value += PAGE;
}

export function followThreads(): void {
  const asked = new Set<string>();
  const copy = mirror(
    () => readPage(),
    (page) => {
      known.clear();
      limit.value = PAGE;
      keepPage(page);
    },
    {
      ...onThreadChange(keepThread),
      "thread.deleted"({ id }) {
        known.delete(id);
        changed();
      },
      "msg.new"({ thread_id, seq, created_at, author_kind }) {
        const thread = known.get(thread_id);
        if (thread && seq > thread.latest_seq) {
          const read_seq = author_kind === "operator" ? seq : thread.read_seq;
          keepThread({ ...thread, latest_seq: seq, updated_at: created_at, read_seq });
        }
        if (thread || asked.has(thread_id)) return;
        asked.add(thread_id);
        api
          .get<ThreadView>(path`/api/threads/${thread_id}`)
          .then(keepThread, console.debug)
          .finally(() => asked.delete(thread_id));
      },
    },
  );
  let shown = "all:";
  effect(() => {
    const wanted = `${filter.value}:${topicFilter.value}`;
    if (wanted !== shown) void untracked(copy.reload);
    shown = wanted;
  });
}
