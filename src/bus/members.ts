import { and, desc, eq, isNull, type SQL, sql } from "drizzle-orm";
import { ParleyError } from "../errors.ts";
import { rowInserter } from "../store/rows.ts";
import { agents, members } from "../store/schema/bus.ts";
import type { Agent, Context, Member, Message, Thread } from "./context.ts";
import { mentionedIn } from "./mentions.ts";
import { fold, RESERVED_HANDLES, toHandle } from "./names.ts";

export interface Participant {
  agent: Pick<Agent, "id" | "kind">;
  handle: string;
}

declare module "./events.ts" {
  interface EventMap {
    "thread.joined": { thread_id: string; agent_id: string; handle: string };
    "thread.left": { thread_id: string; agent_id: string; handle: string };
  }
}

export type Members = ReturnType<typeof createMembers>;

/** Which of `participants` a message names, hands off to or replies to. Never its own author. */
export function addressees(
  message: Pick<Message, "content" | "metadata" | "authorId">,
  participants: Participant[],
  repliedToAuthorId?: string | null,
): Participant[] {
  const { mentions = [], handoff_target } = message.metadata ?? {};
  const inText = mentionedIn(message.content, ["all", ...participants.map(({ handle }) => handle)]);
  const named = new Set([...inText, ...mentions, handoff_target ?? ""].map((name) => fold(name).replace(/^@/, "")));
  return participants.filter(
    ({ agent, handle }) =>
      agent.id !== message.authorId &&
      (named.has("all") || named.has(fold(handle)) || named.has(agent.id) || agent.id === repliedToAuthorId),
  );
}

export function createMembers({ store, events }: Context) {
  const { db } = store;
  const inThread = eq(members.threadKey, sql.placeholder("thread"));
  const present = and(inThread, isNull(members.leftAt));
  const one = db
    .select()
    .from(members)
    .where(and(inThread, eq(members.agentKey, sql.placeholder("agent"))))
    .prepare();
  const byHandle = db
    .select({ key: members.agentKey })
    .from(members)
    .where(and(present, eq(members.foldedHandle, sql.placeholder("handle"))))
    .prepare();
  const all = db
    .select({ id: agents.id, kind: agents.kind, handle: members.handle })
    .from(members)
    .innerJoin(agents, eq(agents.key, members.agentKey))
    .where(present)
    .orderBy(desc(members.agentKey))
    .limit(sql.placeholder("limit"))
    .prepare();

  const insert = rowInserter(db, members);
  const rowOf = (thread: Thread, agent: Agent): SQL | undefined =>
    and(eq(members.threadKey, thread.key), eq(members.agentKey, agent.key));

  const hasHandle = (thread: Thread, handle: string): boolean =>
    byHandle.values({ thread: thread.key, handle: fold(handle) }).length > 0;

  const isFree = (thread: Thread, handle: string): boolean =>
    !RESERVED_HANDLES.has(fold(handle)) && !hasHandle(thread, handle);

  function freeHandle(thread: Thread, agent: Agent, name: string): string {
    const base = toHandle(name);
    for (let number = 1; number < 10; number++) {
      const handle = number === 1 ? base : `${base}-${number}`;
      if (isFree(thread, handle)) return handle;
    }
    return `${base}-${agent.id}`;
  }

  function checkHandle(thread: Thread, handle: string): string {
    if (toHandle(handle) !== handle) {
      throw new ParleyError(
        "INVALID_ARGUMENT",
        `handle: use up to 64 letters, digits, "_", "-" and ".", such as ${toHandle(handle)}`,
        { field: "handle" },
      );
    }
    if (isFree(thread, handle)) return handle;
    throw new ParleyError("CONFLICT", `The handle @${handle} is taken or reserved in this thread. Choose another.`, {
      field: "handle",
    });
  }

  function find(thread: Thread, agent: Agent): Member | undefined {
    const member = one.get({ thread: thread.key, agent: agent.key });
    return member?.leftAt === null ? member : undefined;
  }

  return {
    find,
    hasHandle,
    /** Oldest agent first. With a `limit`, only the newest ones. An old thread has thousands, so it reads no profiles. */
    list: (thread: Thread, limit = -1): Participant[] =>
      (all.values({ thread: thread.key, limit }) as [string, Agent["kind"], string][])
        .map(([id, kind, handle]) => ({ agent: { id, kind }, handle }))
        .reverse(),

    /**
     * Inside a write. A `handle` must be free; otherwise one is made from `like`, or from the agent's name.
     * Joining again changes nothing.
     */
    join(thread: Thread, agent: Agent, wish: { handle?: string; like?: string } = {}): Member {
      const before = one.get({ thread: thread.key, agent: agent.key });
      if (before?.leftAt === null) return before;
      const name = wish.like ?? agent.displayName ?? (agent.ide === "Unknown IDE" ? "agent" : agent.ide);
      const handle = wish.handle
        ? checkHandle(thread, wish.handle)
        : freeHandle(thread, agent, wish.like ?? name.toLowerCase());
      const place = { threadKey: thread.key, agentKey: agent.key };
      const row = { handle, foldedHandle: fold(handle), joinedAt: Date.now(), leftAt: null };
      const member = before
        ? db.update(members).set(row).where(rowOf(thread, agent)).returning().get()
        : insert({ ...place, ...row });
      events.emit("thread.joined", { thread_id: thread.id, agent_id: agent.id, handle });
      return member;
    },

    /** Inside a write. Frees the handle. */
    leave(thread: Thread, agent: Agent): void {
      const member = find(thread, agent);
      if (!member) return;
      db.update(members).set({ leftAt: Date.now() }).where(rowOf(thread, agent)).run();
      events.emit("thread.left", { thread_id: thread.id, agent_id: agent.id, handle: member.handle });
    },

    threadKeysOf: (agent: Agent): number[] =>
      db
        .select({ key: members.threadKey })
        .from(members)
        .where(and(eq(members.agentKey, agent.key), isNull(members.leftAt)))
        .all()
        .map(({ key }) => key),
  };
}
