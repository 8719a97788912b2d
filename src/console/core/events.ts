import { batch, signal } from "@preact/signals";
import { createParser } from "eventsource-parser";
import type { BusEvent, EventMap, EventType } from "../../bus/events.ts";
import { request } from "./api.ts";
import { readStatus, status } from "./session.ts";

export type Handlers = { [Type in EventType]?: (payload: EventMap[Type]) => void };

export const connection = signal<"connecting" | "live" | "lost">("connecting");

/** Several of the bus's keep-alives. A connection this quiet has died unnoticed, as after a laptop's sleep. */
const SILENCE_MS = 50_000;

const TASK_CHARACTERS = 4000;

const listeners = new Set<(event: BusEvent) => void>();
let lastId: string | undefined;

export function listen(listener: (event: BusEvent) => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export function handle(handlers: Handlers, { type, payload }: BusEvent): void {
  handlers[type]?.(payload as never);
}

/** Empties the queue. When long messages arrive together, each is drawn in a task of its own. */
async function deliver(queue: BusEvent[]): Promise<void> {
  while (queue.length) {
    let characters = 0;
    const end = queue.findIndex((event) => {
      if (event.type !== "msg.new") return false;
      const isFull = characters > TASK_CHARACTERS;
      characters += event.payload.content.length;
      return isFull;
    });
    const events = queue.splice(0, end < 0 || document.hidden ? queue.length : end);
    batch(() => {
      for (const event of events) for (const listener of [...listeners]) listener(event);
    });
    // A hidden tab's timers are slow, and nobody feels its long tasks.
    if (characters > TASK_CHARACTERS && !document.hidden) await new Promise((resolve) => setTimeout(resolve));
  }
}

const connect = ({ signal }: AbortController): Promise<Response> =>
  request("/events", { signal, headers: lastId ? { "last-event-id": lastId } : {} });

async function read(response: Response, hangUp: AbortController): Promise<void> {
  const reader = (response.body as ReadableStream<BufferSource>).pipeThrough(new TextDecoderStream()).getReader();
  connection.value = "live";
  const queue: BusEvent[] = [];
  const parser = createParser({ onEvent: ({ data }) => queue.push(JSON.parse(data)), onId: (id) => (lastId = id) });
  for (;;) {
    const watchdog = setTimeout(() => hangUp.abort(), SILENCE_MS);
    const { value } = await reader.read().finally(() => clearTimeout(watchdog));
    if (value === undefined) return;
    parser.feed(value);
    await deliver(queue);
  }
}

/**
 * Follows /events for the life of the page. A browser allows six connections to a host, so a hidden tab gives
 * its stream up to one that outranks it, and catches up when it is shown or a tab closes.
 */
export async function followEvents(): Promise<void> {
  const tabs = new BroadcastChannel("parley");
  const lot = Math.random();
  const rank = (): number => lot + Number(!document.hidden);
  let hangUp = new AbortController();
  let wake = (): void => {};
  let isResting = false;
  tabs.onmessage = ({ data }) => {
    if (data === "left") return wake();
    if (isResting || connection.value !== "live") return;
    if (data < Math.min(rank(), 1)) tabs.postMessage(rank());
    isResting = document.hidden && data > rank();
    if (isResting) hangUp.abort();
  };
  window.addEventListener("pagehide", () => tabs.postMessage("left"));
  window.addEventListener("online", () => wake());
  document.addEventListener("visibilitychange", () => wake());

  for (let failures = 0; ; failures++) {
    hangUp = new AbortController();
    try {
      // It is asked for beside the status to save a round trip, and again if its token turns out to be stale.
      const early = connect(hangUp).catch(console.debug);
      await readStatus();
      if (status.value === "locked") return;
      failures = 0;
      tabs.postMessage(rank());
      await read((await early) ?? (await connect(hangUp)), hangUp);
    } catch (error) {
      console.debug("The event stream ended.", error);
      hangUp.abort();
    }
    if (!isResting) connection.value = "lost";
    await new Promise<void>((resolve) => {
      wake = resolve;
      if (!isResting) setTimeout(resolve, Math.min(250 * 2 ** failures, 3000));
    });
    isResting = false;
  }
}
