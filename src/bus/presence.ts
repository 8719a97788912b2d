import type { Agent, Context } from "./context.ts";

declare module "./events.ts" {
  interface EventMap {
    "agent.online": { agent_id: string };
    "agent.offline": { agent_id: string };
  }
}

export type Presence = ReturnType<typeof createPresence>;

/** Who is here now. An agent is online while it has a call open, and for the heartbeat timeout after one. */
export function createPresence({ config, events }: Context) {
  const online = new Map<string, { seenAt: number; calls: number }>();
  const workingSeats = new Map<string, string>();
  let timer: Timer | undefined;

  const isFresh = (entry: { seenAt: number; calls: number }): boolean =>
    entry.calls > 0 || Date.now() - entry.seenAt < config.heartbeatTimeout * 1000;

  function drop(agentId: string): void {
    if (online.delete(agentId)) events.emit("agent.offline", { agent_id: agentId });
  }

  function sweepSoon(): void {
    timer ??= setTimeout(() => {
      timer = undefined;
      for (const [agentId, entry] of online) if (!isFresh(entry)) drop(agentId);
      if (online.size) sweepSoon();
    }, config.heartbeatTimeout * 250).unref();
  }

  function touch(agentId: string): { seenAt: number; calls: number } {
    let entry = online.get(agentId);
    if (!entry) {
      entry = { seenAt: 0, calls: 0 };
      online.set(agentId, entry);
      events.emit("agent.online", { agent_id: agentId });
      sweepSoon();
    }
    entry.seenAt = Date.now();
    return entry;
  }

  return {
    touch: (agentId: string): void => void touch(agentId),
    drop,

    /** Keeps an agent online until the returned function is called. */
    hold(agentId: string): () => void {
      const entry = touch(agentId);
      entry.calls++;
      return () => {
        entry.calls--;
        entry.seenAt = Date.now();
      };
    },

    isOnline(agentId: string): boolean {
      const entry = online.get(agentId);
      return workingSeats.has(agentId) || (entry !== undefined && isFresh(entry));
    },

    onlineIds: (): string[] => [...online].filter(([, entry]) => isFresh(entry)).map(([agentId]) => agentId),

    seenAt(agent: Agent): number {
      const entry = online.get(agent.id);
      return entry?.calls ? Date.now() : (entry?.seenAt ?? agent.seenAt);
    },

    /** The team tells the bus which seats are in a turn. */
    setWorking(agentId: string, threadId: string, working: boolean): void {
      if (working) workingSeats.set(agentId, threadId);
      else workingSeats.delete(agentId);
    },
    isWorking: (agentId: string): boolean => workingSeats.has(agentId),
    anyWorking: (threadId: string): boolean => workingSeats.values().some((each) => each === threadId),

    close: (): void => clearTimeout(timer),
  };
}
