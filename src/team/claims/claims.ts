import { and, eq, gt, inArray, isNull, lte, type SQL, sql } from "drizzle-orm";
import * as v from "valibot";
import type { Agent, Thread } from "../../bus/context.ts";
import { IS_OPEN, requireOpen } from "../../bus/threads.ts";
import { ParleyError } from "../../errors.ts";
import { iso, newId } from "../../ids.ts";
import { text, whole, words } from "../../input.ts";
import type { Services } from "../../services.ts";
import { agents, members, threads } from "../../store/schema/bus.ts";
import { claims } from "../../store/schema/sharing.ts";
import { inBackground } from "../context.ts";
import { collide, compileScope, mayCollide, scopeOf, scopeOfFile } from "./scope.ts";

const PER_AGENT = 200;
const Path = v.pipe(words(500), v.regex(/^[^\0\n]*$/, "must be one path or glob"));
const Paths = v.pipe(v.array(Path), v.maxLength(50));

export const Claim = v.object({
  paths: Paths,
  minutes: v.optional(whole(1, 1440), 30),
  reason: v.optional(text(200)),
});
export const Release = v.object({ paths: v.optional(Paths) });

export interface ClaimView {
  id: string;
  thread_id: string;
  thread_topic: string;
  agent_id: string;
  handle: string;
  /** A path or glob, relative to the holder's workspace where it lies inside it. */
  pattern: string;
  reason: string | null;
  /** No event marks the expiry. */
  expires_at: string;
}

export interface Claimed {
  claimed: string[];
  /** What was not granted, and the claim that stands in its way. */
  refused: { pattern: string; held: ClaimView }[];
}

export interface ClaimOptions extends Pick<Services, "store" | "bus" | "log"> {
  /** The folder that a seat works in. Nothing for any other agent, which works in its thread's. */
  workspaceOf(agentId: string): string | null | undefined;
}

declare module "../../bus/events.ts" {
  interface EventMap {
    "claims.changed": { thread_id: string };
  }
}

export type Claims = ReturnType<typeof createClaims>;

/** A claim holds until it expires or is released, while its holder is in the thread and the thread is open. */
export function createClaims({ store, bus, log, workspaceOf }: ClaimOptions) {
  const { db } = store;
  const unexpired = gt(claims.expiresAt, sql.placeholder("now"));
  const inForce = (only?: SQL) =>
    db
      .select({ claim: claims, threadId: threads.id, topic: threads.topic, agentId: agents.id, handle: members.handle })
      .from(claims)
      .innerJoin(threads, eq(threads.key, claims.threadKey))
      .innerJoin(agents, eq(agents.key, claims.agentKey))
      .innerJoin(members, and(eq(members.threadKey, claims.threadKey), eq(members.agentKey, claims.agentKey)))
      .where(and(only, unexpired, IS_OPEN, isNull(members.leftAt)))
      .prepare();
  const live = inForce();
  const one = inForce(eq(claims.id, sql.placeholder("id")));
  const roots = db.select({ id: claims.id, root: claims.root }).from(claims).where(unexpired).prepare();
  type Held = ReturnType<typeof live.all>[number];

  const all = (): Held[] => live.all({ now: Date.now() });
  const folderOf = (agentId: string, thread: Thread): string | null => workspaceOf(agentId) ?? thread.workspace;
  const announce = (thread_id: string): void =>
    bus.events.emit("claims.changed", { thread_id }, { operatorOnly: true });

  const view = ({ claim, threadId, topic, agentId, handle }: Held): ClaimView => ({
    id: claim.id,
    thread_id: threadId,
    thread_topic: topic,
    agent_id: agentId,
    handle,
    pattern: claim.pattern,
    reason: claim.reason,
    expires_at: iso(claim.expiresAt),
  });

  function drop(held: Held[]): void {
    const ids = held.map(({ claim }) => claim.id);
    db.delete(claims).where(inArray(claims.id, ids)).run();
    for (const threadId of new Set(held.map((each) => each.threadId))) announce(threadId);
  }

  // A task's agent that has forgotten to release its claims gets no further turn to do so.
  bus.events.on("task.ended", ({ seat_id }) => {
    const own = (): Held[] => all().filter(({ agentId }) => agentId === seat_id);
    if (own().length)
      inBackground(
        { log },
        "Releasing a task's claims",
        store.write(() => drop(own())),
      );
  });

  return {
    /** Grants each path that no other agent holds. Claiming a path again renews it. */
    claim(agent: Agent, thread: Thread, { paths, minutes, reason }: v.InferOutput<typeof Claim>): Promise<Claimed> {
      bus.secrets.refuse(reason, ...paths);
      const workspace = folderOf(agent.id, thread);
      const scopes = new Map(
        paths.map((path) => scopeOf(path, thread.key, workspace)).map((each) => [each.pattern, each]),
      );
      return store.write(() => {
        requireOpen(thread);
        bus.members.join(thread, agent);
        db.delete(claims).where(lte(claims.expiresAt, Date.now())).run();
        const others = all()
          .filter(({ agentId }) => agentId !== agent.id)
          .map((held) => ({ held, scope: compileScope(held.claim) }));
        const result: Claimed = { claimed: [], refused: [] };
        for (const [pattern, scope] of scopes) {
          const wanted = compileScope(scope);
          const overlaps = others.filter((other) => collide(wanted, other.scope));
          const eachHolder = new Map(overlaps.map(({ held }) => [held.agentId, held]));
          for (const held of eachHolder.values()) result.refused.push({ pattern, held: view(held) });
          if (overlaps.length) continue;
          const row = { ...scope, reason, expiresAt: Date.now() + minutes * 60_000 };
          db.insert(claims)
            .values({ id: newId(), agentKey: agent.key, ...row })
            .onConflictDoUpdate({ target: [claims.agentKey, claims.threadKey, claims.pattern], set: row })
            .run();
          result.claimed.push(pattern);
        }
        if (all().length - others.length > PER_AGENT)
          throw new ParleyError("TOO_LARGE", `An agent may hold ${PER_AGENT} claims. Claim folders, or release some.`);
        if (result.claimed.length) announce(thread.id);
        return result;
      });
    },

    /** Releases the agent's claims that overlap `paths`, or all of its claims in the thread. Returns their patterns. */
    release(agent: Agent, thread: Thread, { paths }: v.InferOutput<typeof Release>): Promise<string[]> {
      const workspace = folderOf(agent.id, thread);
      const scopes = paths?.map((path) => compileScope(scopeOf(path, thread.key, workspace))) ?? [];
      return store.write(() => {
        const own = all()
          .filter(({ agentId, threadId }) => agentId === agent.id && threadId === thread.id)
          .filter(({ claim }) => !scopes.length || scopes.some((scope) => collide(scope, compileScope(claim))));
        drop(own);
        return own.map(({ claim }) => claim.pattern);
      });
    },

    /** Another agent's claim on the file that this agent is about to edit. */
    holderOf(path: string, agentId: string, thread: Thread): ClaimView | undefined {
      const file = scopeOfFile(path, thread.key, folderOf(agentId, thread));
      const scope = compileScope(file);
      const now = Date.now();
      const held = roots
        .all({ now })
        .flatMap((each) => (mayCollide(file, each) ? one.all({ id: each.id, now }) : []))
        .find((each) => each.agentId !== agentId && collide(scope, compileScope(each.claim)));
      return held && view(held);
    },

    /** With a thread: its own, and those of other threads in its workspace. */
    list(thread?: Thread): ClaimView[] {
      const folder = thread?.workspace && compileScope(scopeOf("**", thread.key, thread.workspace));
      return all()
        .filter(
          ({ claim }) => !thread || claim.threadKey === thread.key || (folder && collide(folder, compileScope(claim))),
        )
        .map(view);
    },

    /** For the operator. */
    remove: (id: string): Promise<void> =>
      store.write(() => {
        const held = all().filter(({ claim }) => claim.id === id);
        if (!held.length) throw new ParleyError("NOT_FOUND", `No claim has the id ${id}. It may have expired.`);
        drop(held);
      }),
  };
}
