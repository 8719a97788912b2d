import type { Thread } from "../bus/context.ts";
import type { Threads } from "../bus/threads.ts";

/** A thread, then its parent, and so on up. */
export function lineage(threads: Threads, thread: Thread): Thread[] {
  const parent = thread.parentId === null ? undefined : threads.find(thread.parentId);
  return parent ? [thread, ...lineage(threads, parent)] : [thread];
}

/** A thread and all the threads below it. */
export const family = (threads: Threads, thread: Thread): Thread[] => [
  thread,
  ...threads.children(thread).flatMap((child) => family(threads, child)),
];
