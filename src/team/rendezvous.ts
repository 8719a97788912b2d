import { LIMITS } from "../limits.ts";

/** Under the limit by enough for the reply to arrive within it. */
const LONGEST_MS = LIMITS.toolCallMs - 1000;

/** The tool calls that are blocked on something with an id. */
export function createRendezvous() {
  const waiters = new Set<{ ids: string[]; wake(): void }>();
  let isClosed = false;

  return {
    has: (id: string): boolean => waiters.values().some(({ ids }) => ids.includes(id)),

    /** Resolves when one of `ids` is woken, the caller hangs up, or it has waited as long as a tool call may. */
    until(ids: string[], signal: AbortSignal, waitMs = LONGEST_MS): Promise<void> {
      if (isClosed || signal.aborted) return Promise.resolve();
      const { promise, resolve } = Promise.withResolvers<void>();
      function wake(): void {
        clearTimeout(timer);
        signal.removeEventListener("abort", wake);
        waiters.delete(waiter);
        resolve();
      }
      const waiter = { ids, wake };
      const timer = setTimeout(wake, Math.min(waitMs, LONGEST_MS));
      signal.addEventListener("abort", wake);
      waiters.add(waiter);
      return promise;
    },

    wake(id: string): void {
      for (const waiter of waiters) if (waiter.ids.includes(id)) waiter.wake();
    },

    close(): void {
      isClosed = true;
      for (const waiter of waiters) waiter.wake();
    },
  };
}
