import { type Bus, createBus } from "../src/bus/bus.ts";
import type { Thread } from "../src/bus/context.ts";
import { createHome, ensureOperatorToken, homeAt } from "../src/home.ts";
import { createLog } from "../src/log.ts";
import { loadSettings } from "../src/settings.ts";
import { openStore } from "../src/store/open.ts";
import { message, withRareWord } from "./text.ts";

/** The threads that the measurements use, so that they are the ones with the history. */
export const THREADS = {
  read: "read",
  one: "one waiter",
  many: "many waiters",
  posting: (agent: number) => `posting ${agent}`,
};
export const POSTERS = 16;
export const RARE_MESSAGES = 5;

/**
 * Fills a new home through the bus's own storage code, which is faster than posting. A tenth of the messages go to
 * the thread that is read, a tenth to threads of ten messages, and the rest to the threads that are posted to.
 */
export async function fillHome(folder: string, total: number): Promise<void> {
  const home = homeAt(folder);
  createHome(home);
  const store = await openStore(home);
  const { config } = loadSettings(home, {});
  const bus: Bus = createBus({
    store,
    config,
    home,
    env: {},
    log: createLog(console.error),
    operatorToken: ensureOperatorToken(home),
  });

  const add = (thread: Thread, content: string) =>
    bus.messages.record(thread, { authorKind: "mcp", authorId: null, author: "earlier", content });

  async function fill(topics: string[], each: number, text = (_: number) => message()): Promise<void> {
    const threads = await store.write(() => topics.map((topic) => bus.threads.insert({ topic })));
    const step = Math.ceil(20_000 / topics.length);
    for (let from = 0; from < each; from += step) {
      await store.write(() => {
        for (let at = from; at < Math.min(each, from + step); at++) for (const thread of threads) add(thread, text(at));
      });
    }
  }

  const busy = [THREADS.one, THREADS.many, ...Array.from({ length: POSTERS }, (_, agent) => THREADS.posting(agent))];
  const read = Math.max(200, total / 10);
  await fill(
    Array.from({ length: total / 100 }, (_, number) => `${message(24)} ${number}`),
    10,
  );
  await fill([THREADS.read], read, (at) => (at % (read / RARE_MESSAGES) ? message() : withRareWord()));
  await fill(busy, Math.ceil((total * 0.9 - read) / busy.length));
  await bus.index.catchUp();
  bus.close();
  await store.close();
}
