import type { Context, Thread } from "./context.ts";

export type WakeReason = "change" | "timeout" | "hang-up" | "kicked" | "shutdown";

export interface Waiter {
  agentId: string | undefined;
  enteredAt: number;
  timeoutMs: number;
  wake(reason: WakeReason): void;
}

declare module "./events.ts" {
  interface EventMap {
    /** Who is waiting in this thread has changed. */
    "thread.presence": { thread_id: string };
  }
}

const ANNOUNCE_MS = 250;

export type Waiting = ReturnType<typeof createWaiting>;

/** The calls that are blocked on a thread. A commit's event wakes them; nothing polls. */
export function createWaiting({ events }: Context) {
  const rooms = new Map<string, Set<Waiter>>();
  const changed = new Set<string>();
  let timer: Timer | undefined;
  let closing = false;

  function wakeAll(threadId: string, except?: string | null): void {
    for (const waiter of rooms.get(threadId) ?? []) if (!except || waiter.agentId !== except) waiter.wake("change");
  }

  // Gathered, since a busy thread's agents come and go many times a second.
  function announce(threadId: string): void {
    changed.add(threadId);
    timer ??= setTimeout(() => {
      timer = undefined;
      for (const thread_id of changed) events.emit("thread.presence", { thread_id });
      changed.clear();
    }, ANNOUNCE_MS).unref();
  }

  events.on("msg.new", (message) => message.human_only || wakeAll(message.thread_id, message.author_id));
  events.on("thread.state", (thread) => wakeAll(thread.id));
  events.on("thread.deleted", (thread) => wakeAll(thread.id));

  return {
    in: (threadId: string): Waiter[] => [...(rooms.get(threadId) ?? [])],

    /** Resolves when the thread changes, or the wait has to end. */
    until(thread: Thread, who: Omit<Waiter, "wake">, signal?: AbortSignal): Promise<WakeReason> {
      if (closing) return Promise.resolve("shutdown");
      if (signal?.aborted) return Promise.resolve("hang-up");
      const { promise, resolve } = Promise.withResolvers<WakeReason>();
      const room = rooms.get(thread.id) ?? new Set();
      const hangUp = (): void => waiter.wake("hang-up");
      const deadline = setTimeout(
        () => waiter.wake("timeout"),
        Math.max(0, who.enteredAt + who.timeoutMs - Date.now()),
      );
      const waiter: Waiter = {
        ...who,
        wake(reason) {
          clearTimeout(deadline);
          signal?.removeEventListener("abort", hangUp);
          room.delete(waiter);
          if (!room.size) rooms.delete(thread.id);
          announce(thread.id);
          resolve(reason);
        },
      };
      signal?.addEventListener("abort", hangUp);
      rooms.set(thread.id, room.add(waiter));
      announce(thread.id);
      return promise;
    },

    /** Ends an agent's waits, and says how many there were. */
    kick(agentId: string): number {
      const waits = [...rooms.values()].flatMap((room) => [...room]).filter((waiter) => waiter.agentId === agentId);
      for (const waiter of waits) waiter.wake("kicked");
      return waits.length;
    },

    /** Answers every wait, so that clients come back with their bookmarks. */
    close(): void {
      closing = true;
      for (const room of rooms.values()) for (const waiter of room) waiter.wake("shutdown");
      clearTimeout(timer);
    },
  };
}
