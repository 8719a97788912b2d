import { newId } from "../ids.ts";
import type { Log } from "../log.ts";
import type { Store } from "../store/open.ts";

/** Event types and their payloads. Each module declares its own by augmenting this interface. */
export interface EventMap {
  /** Events were missed and cannot be replayed: read the state again. */
  "bus.reset": Record<string, never>;
}

export type EventType = keyof EventMap;
export type BusEvent = { [Type in EventType]: { type: Type; payload: EventMap[Type] } }[EventType];

/** An event as a stream carries it. */
export interface Frame {
  id: string;
  json: string;
  operatorOnly: boolean;
  /** The key of the newest message at the time. */
  messageKey: number;
}

interface EmitOptions {
  operatorOnly?: boolean;
  /** The key of the message that this event announces. */
  messageKey?: number;
}

const KEPT_FRAMES = 4096;
const KEPT_CHARACTERS = 2 * 1024 * 1024;

export type Events = ReturnType<typeof createEvents>;

/**
 * An event's id is `<run>-<number>-<newest message key>`. The first two find it among the recent events; the
 * third lets a reader catch up on messages from the database when those are gone.
 */
export function createEvents(store: Store, log: Log, newestMessageKey: number) {
  const run = newId(4);
  const listeners = new Map<EventType, Set<(payload: never) => void>>();
  const readers = new Set<() => void>();
  const kept = new Map<number, Frame>();
  let characters = 0;
  let next = 1;
  let newestKey = newestMessageKey;

  function keep(frame: Frame): void {
    kept.set(next++, frame);
    characters += frame.json.length;
    while (kept.size > KEPT_FRAMES || (characters > KEPT_CHARACTERS && kept.size > 1)) {
      const oldest = next - kept.size;
      characters -= kept.get(oldest)?.json.length ?? 0;
      kept.delete(oldest);
    }
  }

  function publish(type: EventType, payload: unknown, { operatorOnly = false, messageKey }: EmitOptions): void {
    newestKey = messageKey ?? newestKey;
    keep({
      id: `${run}-${next}-${newestKey}`,
      json: JSON.stringify({ type, payload }),
      operatorOnly,
      messageKey: newestKey,
    });
    for (const listener of listeners.get(type) ?? []) {
      try {
        listener(payload as never);
      } catch (error) {
        log.error(`A listener of ${type} failed`, error);
      }
    }
    for (const reader of readers) reader();
  }

  return {
    /** Publishes once the current write is committed, or at once outside a write. */
    emit<Type extends EventType>(type: Type, payload: EventMap[Type], options: EmitOptions = {}): void {
      store.afterCommit(() => publish(type, payload, options));
    },

    on<Type extends EventType>(type: Type, listener: (payload: EventMap[Type]) => void): () => void {
      const set = listeners.get(type) ?? new Set();
      listeners.set(type, set.add(listener));
      return () => void set.delete(listener);
    },

    /** Calls `reader` whenever there is a new frame. */
    watch(reader: () => void): () => void {
      readers.add(reader);
      return () => void readers.delete(reader);
    },

    frame: (number: number): Frame | undefined => kept.get(number),

    /** The place after the newest event. */
    head: (): Position => ({ number: next, messageKey: newestKey }),

    idOf: ({ number, messageKey }: Position): string =>
      number ? `${run}-${number - 1}-${messageKey}` : `stored-0-${messageKey}`,

    /** The place after the event with this id. Its `number` is 0 if the id is from another run. */
    after(id: string): Position {
      const [, from, number, key] = id.match(/^(\w+)-(\d+)-(\d+)$/) ?? [];
      const known = from === run && Number(number) < next;
      return { number: known ? Number(number) + 1 : 0, messageKey: Math.min(Number(key ?? newestKey), newestKey) };
    },
  };
}

export interface Position {
  number: number;
  messageKey: number;
}
