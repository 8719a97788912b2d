import { signal } from "@preact/signals";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { BusEvent } from "../../bus/events.ts";
import { api } from "./api.ts";
import { listen } from "./events.ts";
import { mirror } from "./mirror.ts";

export interface Resource<Value> {
  data: Value | undefined;
  error: Error | undefined;
  reload(): Promise<void>;
}

/** Calls `listener` for each of the bus's events while the component is shown. */
export function useEvents(listener: (event: BusEvent) => void): void {
  const latest = useRef(listener);
  latest.current = listener;
  useEffect(() => listen((event) => latest.current(event)), []);
}

const SETTLE_MS = 100;

/** Reads a route, and again after a reconnection or an event that passes `isStale`. With no `url` it reads nothing. */
export function useResource<Value>(url: string | undefined, isStale?: (event: BusEvent) => boolean): Resource<Value> {
  const latest = useRef(isStale);
  latest.current = isStale;
  const { data, copy, stop } = useMemo(() => {
    const data = signal<Value | undefined>(undefined);
    if (!url) return { data };
    const copy = mirror(
      () => api.get<Value>(url),
      (value) => (data.value = value),
    );
    let timer: ReturnType<typeof setTimeout> | undefined;
    const refresh = async (): Promise<void> => {
      timer = undefined;
      await copy.reload();
    };
    const unlisten = listen((event) => {
      if (latest.current?.(event)) timer ??= setTimeout(refresh, SETTLE_MS);
    });
    const stop = (): void => {
      clearTimeout(timer);
      unlisten();
      copy.stop();
    };
    return { data, copy, stop };
  }, [url]);
  useEffect(() => stop, [stop]);
  return { data: data.value, error: copy?.error.value, reload: async () => copy?.reload() };
}
