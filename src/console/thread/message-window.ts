import { batch, signal } from "@preact/signals";
import type { MessageView } from "../../bus/message-view.ts";
import { api, path, request } from "../core/api.ts";
import { upsert, without } from "../core/lists.ts";
import { mirror } from "../core/mirror.ts";

const PAGE = 30;
/** A thread opens with no more messages than fill the screen, if each is this high. The rest follow once it shows. */
const SHORTEST_PX = 60;
/** However long the thread is, and however far it is paged, no more than this are held and shown. */
const MOST = 150;

interface Page {
  list: MessageView[];
  hasMore: boolean;
}

export type MessageWindow = ReturnType<typeof createMessageWindow>;

/** The stretch of a thread that is on screen: around `firstSeq` if there is one, else its end. */
export function createMessageWindow(threadId: string, firstSeq: number | undefined) {
  const list = signal<MessageView[]>([]);
  const hasOlder = signal(false);
  const hasNewer = signal(false);
  /** Whether the reader is at the end, and is carried along by what arrives. */
  const isFollowing = signal(firstSeq === undefined);
  let centre = firstSeq;
  let newestSeq = 0;
  let isPaging = false;

  async function page(where: string, limit = PAGE): Promise<Page> {
    const response = await request(`${path`/api/threads/${threadId}/messages`}?limit=${limit}&${where}`);
    return { list: await response.json(), hasMore: response.headers.get("x-has-more") === "true" };
  }

  async function read(): Promise<[older: Page, newer: Page]> {
    const first = list.peek()[0];
    const nothing = { list: [], hasMore: false };
    if (centre !== undefined)
      return Promise.all([page(`before_seq=${centre}`, PAGE / 2), page(`after_seq=${centre - 1}`)]);
    if (!first) return [await page("newest=true", Math.ceil(window.innerHeight / SHORTEST_PX) || PAGE), nothing];
    if (isFollowing.peek()) return [await page("newest=true"), nothing];
    // After a reconnection the reader keeps the place.
    return [{ list: [], hasMore: hasOlder.peek() }, await page(`after_seq=${first.seq - 1}`, MOST)];
  }

  function change(id: string, changed: (message: MessageView) => MessageView): void {
    const message = list.value.find((each) => each.id === id);
    if (message) list.value = upsert(list.value, changed(message));
  }

  async function refresh(id: string): Promise<void> {
    if (!list.value.some((each) => each.id === id)) return;
    const fresh = await api.get<MessageView>(path`/api/messages/${id}`);
    change(id, (shown) => (fresh.edit_version < shown.edit_version ? shown : fresh));
  }

  function append(more: MessageView[]): void {
    const all = [...list.value, ...more];
    hasOlder.value ||= all.length > MOST;
    list.value = all.slice(-MOST);
  }

  const copy = mirror(
    read,
    ([older, newer]) => {
      centre = undefined;
      list.value = [...older.list, ...newer.list];
      hasOlder.value = older.hasMore;
      hasNewer.value = newer.hasMore;
    },
    {
      "msg.new"(message) {
        if (message.thread_id !== threadId) return;
        newestSeq = Math.max(newestSeq, message.seq);
        if (hasNewer.value || message.seq <= (list.value.at(-1)?.seq ?? 0)) return;
        hasNewer.value = !isFollowing.value && list.value.length >= MOST;
        if (hasNewer.value) return;
        append([message]);
        if (message.truncated) refresh(message.id).catch(console.debug);
      },
      "msg.edit": ({ msg_id }) => void refresh(msg_id).catch(console.debug),
      "msg.react": (added) =>
        change(added.message_id, (each) => ({ ...each, reactions: upsert(each.reactions, added) })),
      "msg.unreact": (gone) =>
        change(gone.message_id, (each) => ({ ...each, reactions: without(each.reactions, gone.id) })),
    },
  );

  /** Reads the page beyond one edge, unless that edge has moved by the time it comes. */
  async function extend(edge: 0 | -1, where: string, keep: (page: Page) => void): Promise<void> {
    const seq = list.peek().at(edge)?.seq;
    if (isPaging || seq === undefined) return;
    isPaging = true;
    const next = await page(`${where}=${seq}`).finally(() => (isPaging = false));
    if (list.peek().at(edge)?.seq === seq) batch(() => keep(next));
  }

  return {
    ...copy,
    list,
    hasOlder,
    hasNewer,
    isFollowing,

    showOlder: (): Promise<void> =>
      extend(0, "before_seq", (older) => {
        const all = [...older.list, ...list.value];
        hasOlder.value = older.hasMore;
        hasNewer.value ||= all.length > MOST;
        list.value = all.slice(0, MOST);
      }),

    showNewer: (): Promise<void> =>
      extend(-1, "after_seq", (newer) => {
        append(newer.list);
        hasNewer.value = newer.hasMore || (list.value.at(-1)?.seq ?? 0) < newestSeq;
      }),

    /** Brings a message into the window, or with no `seq` the end. */
    async show(seq?: number): Promise<void> {
      isFollowing.value = seq === undefined;
      if (seq === undefined ? !hasNewer.peek() : list.peek().some((each) => each.seq === seq)) return;
      centre = seq;
      await copy.reload();
    },
  };
}
