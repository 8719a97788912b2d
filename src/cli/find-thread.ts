import type { ThreadPage } from "../bus/thread-list.ts";
import type { ThreadView } from "../bus/threads.ts";
import { ParleyError } from "../errors.ts";
import { type Client, type Query, refusalOf, withQuery } from "./client.ts";

const NAMED = 5;

/** Threads by latest activity, through as many pages as it takes to have `most`. */
export async function listThreads(bus: Client, query: Query, most = Infinity): Promise<ThreadPage<ThreadView>> {
  const threads: ThreadView[] = [];
  for (let before: string | undefined; ; ) {
    const limit = Math.min(most - threads.length, 1000);
    const path = withQuery("/api/threads", { ...query, order: "activity", limit, before });
    const page = await bus.get<ThreadPage<ThreadView>>(path);
    threads.push(...page.threads);
    if (!page.next_cursor || threads.length >= most) return { ...page, threads };
    before = page.next_cursor;
  }
}

const plain = (name: string): string => name.normalize("NFKC").replace(/\s+/g, " ").trim().toLowerCase();
const isOpen = ({ status }: ThreadView): boolean => status !== "closed" && status !== "archived";

function some(threads: ThreadView[]): string {
  const named = threads.slice(0, NAMED).map(({ id, topic }) => `${id} ("${topic}")`);
  return named.join(", ") + (threads.length > NAMED ? ", …" : "");
}

/** The thread with this id, else with this whole name. Of several with the name, it must be the only open one. */
export async function findThread(bus: Client, idOrName: string): Promise<ThreadView> {
  if (!plain(idOrName)) throw new ParleyError("INVALID_ARGUMENT", "Name a thread, by its id or its topic.");
  if (/^[\w-]+$/.test(idOrName)) {
    const response = await bus.send(`/api/threads/${idOrName}`);
    if (response.ok) return response.json();
    const refusal = await refusalOf(response);
    if (refusal.code !== "THREAD_NOT_FOUND") throw refusal;
  }
  const { threads: alike } = await listThreads(bus, { topic: idOrName, include_archived: true });
  const named = alike.filter(({ topic }) => plain(topic) === plain(idOrName));
  const [thread, ...others] = named.some(isOpen) ? named.filter(isOpen) : named;
  if (thread && !others.length) return thread;
  if (thread)
    throw new ParleyError("CONFLICT", `Several threads have that name. Pass an id: ${some([thread, ...others])}.`);
  const advice = alike.length ? `Did you mean ${some(alike)}?` : '"parley threads" lists them.';
  throw new ParleyError("THREAD_NOT_FOUND", `No thread has the id or name "${idOrName}". ${advice}`);
}
