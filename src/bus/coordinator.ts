import type { Administration } from "./administration.ts";
import type { Context, Thread } from "./context.ts";
import type { Members } from "./members.ts";
import type { Presence } from "./presence.ts";
import { isOpen, type Threads } from "./threads.ts";
import type { Waiting } from "./waiting.ts";

interface Parts {
  threads: Threads;
  members: Members;
  presence: Presence;
  waiting: Waiting;
  administration: Administration;
}

interface Watch {
  /** When each agent's run of consecutive waits began. */
  since: Map<string, number>;
  timer?: Timer;
}

export type Coordinator = ReturnType<typeof createCoordinator>;

/** Notices when all of a thread's MCP agents are waiting for each other, and steps in once. */
export function createCoordinator(
  { store, events, log }: Context,
  { threads, members, presence, waiting, administration }: Parts,
) {
  const watches = new Map<string, Watch>();
  const isArmed = (thread: Thread): boolean =>
    thread.coordinated && !thread.nudged && thread.adminId !== null && isOpen(thread);

  /** Inside a write. Steps in if it is time; otherwise says how soon it could be. */
  function check(threadId: string, since: Watch["since"]): number | undefined {
    const thread = threads.find(threadId);
    if (!thread || !isArmed(thread)) return undefined;
    const online = members.list(thread).filter(({ agent }) => agent.kind === "mcp" && presence.isOnline(agent.id));
    const waiters = new Set(waiting.in(threadId).map(({ agentId }) => agentId));
    if (!online.some(({ agent }) => since.has(agent.id))) return undefined;
    const admin = online.find(({ agent }) => agent.id === thread.adminId);
    const timeout = 1000 * (admin ? thread.timeoutSeconds : thread.switchTimeoutSeconds);
    if (presence.anyWorking(threadId) || !online.every(({ agent }) => waiters.has(agent.id))) return timeout / 12;
    const waited = Date.now() - Math.max(...online.map(({ agent }) => since.get(agent.id) ?? Date.now()));
    if (waited < timeout) return timeout - waited;
    if (admin) administration.nudge(thread, admin);
    else administration.proposeSwitch(thread, online);
    return undefined;
  }

  function schedule(threadId: string, watch: Watch, delay: number): void {
    watch.timer = setTimeout(
      async () => {
        const next = await store
          .write(() => check(threadId, watch.since))
          .catch((error) => log.warn("The coordinator failed", error));
        if (watches.get(threadId) !== watch) return;
        if (next === undefined) watches.delete(threadId);
        else schedule(threadId, watch, next);
      },
      Math.min(delay, 3_600_000),
    ).unref();
  }

  function forget(threadId: string): void {
    clearTimeout(watches.get(threadId)?.timer);
    watches.delete(threadId);
  }

  function watchOf(thread: Thread): Watch {
    let watch = watches.get(thread.id);
    if (!watch) {
      watch = { since: new Map() };
      watches.set(thread.id, watch);
      schedule(thread.id, watch, 1000 * Math.min(thread.timeoutSeconds, thread.switchTimeoutSeconds));
    }
    return watch;
  }

  const active = (threadId: string, agentId: string): void => void watches.get(threadId)?.since.delete(agentId);

  events.on("msg.new", ({ thread_id, author_id }) => author_id && active(thread_id, author_id));
  events.on("agent.offline", ({ agent_id }) => {
    for (const threadId of watches.keys()) active(threadId, agent_id);
  });
  // New settings apply to the waits that are open now.
  events.on("thread.updated", ({ id }) => {
    const open = waiting.in(id);
    const thread = open.length ? threads.find(id) : undefined;
    if (!thread || !isArmed(thread)) return;
    const before = watches.get(id)?.since;
    forget(id);
    const { since } = watchOf(thread);
    for (const { agentId, enteredAt } of open) if (agentId) since.set(agentId, before?.get(agentId) ?? enteredAt);
  });

  return {
    /** An agent has begun a wait. Waits that only time out count as one. */
    waiting(thread: Thread, agentId: string): void {
      if (!isArmed(thread)) return;
      const { since } = watchOf(thread);
      if (!since.has(agentId)) since.set(agentId, Date.now());
    },
    /** An agent has been given something to act on. */
    active: (thread: Thread, agentId: string): void => active(thread.id, agentId),
    close(): void {
      for (const threadId of watches.keys()) forget(threadId);
    },
  };
}
