import { batch, type Signal, signal } from "@preact/signals";
import type { BusEvent } from "../../bus/events.ts";
import { ApiError } from "./api.ts";
import { type Handlers, handle, listen } from "./events.ts";

export interface Mirror {
  error: Signal<Error | undefined>;
  loaded: Signal<boolean>;
  reload(): Promise<void>;
  stop(): void;
}

const RETRY_MS = 2000;

/**
 * Keeps a copy of something on the bus: reads it, then applies events to it. Events that arrive during a read
 * are applied after it, so that an older reply never overwrites them.
 */
export function mirror<Value>(
  read: () => Promise<Value>,
  keep: (value: Value) => void,
  handlers: Handlers = {},
): Mirror {
  const error = signal<Error | undefined>(undefined);
  const loaded = signal(false);
  let held: BusEvent[] | undefined;
  let run = 0;

  async function reload(): Promise<void> {
    const mine = ++run;
    held ??= [];
    const outcome = await read().then(
      (value) => ({ value }),
      (failure: Error) => failure,
    );
    if (mine !== run) return;
    const events = held;
    held = undefined;
    batch(() => {
      error.value = outcome instanceof Error ? outcome : undefined;
      if (!(outcome instanceof Error)) keep(outcome.value);
      loaded.value ||= !error.value;
      for (const event of events) handle(handlers, event);
    });
    if (outcome instanceof ApiError && outcome.status === 0) setTimeout(() => mine === run && reload(), RETRY_MS);
  }

  const unlisten = listen((event) => {
    if (event.type === "bus.reset") void reload();
    else if (held && handlers[event.type]) held.push(event);
    else handle(handlers, event);
  });
  void reload();
  return {
    error,
    loaded,
    reload,
    stop() {
      run++;
      unlisten();
    },
  };
}
