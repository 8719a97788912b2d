import { and, eq, type SQL } from "drizzle-orm";
import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { iso, newId } from "../ids.ts";
import { described, jsonObject } from "../input.ts";
import {
  type DecisionAnswer,
  type DecisionDetail,
  type DecisionField,
  type DecisionOption,
  decisions,
  threads as threadTable,
} from "../store/schema/bus.ts";
import type { Context, Thread } from "./context.ts";
import { checkValues } from "./decision-fields.ts";
import { isOpen } from "./threads.ts";

export const Answer = v.object({
  id: v.string(),
  option: described(v.string(), "The id of one of its options"),
  values: v.optional(described(jsonObject, "A value for each of its fields, by id")),
});

export type Decision = typeof decisions.$inferSelect;

export interface NewDecision {
  /** Such as `permission`, `question`, `elicitation`, `workspace`, `pause` or `admin_switch`. */
  kind: string;
  title: string;
  /** An option whose kind starts with `reject` declines, and needs no field filled in. */
  options: DecisionOption[];
  fields?: DecisionField[];
  detail?: DecisionDetail;
  agentId?: string;
}

export interface DecisionView {
  id: string;
  thread_id: string;
  thread_topic: string;
  agent_id: string | null;
  kind: string;
  title: string;
  detail: DecisionDetail;
  options: DecisionOption[];
  fields: DecisionField[];
  status: Decision["status"];
  answer: DecisionAnswer | null;
  created_at: string;
  expires_at: string | null;
  resolved_at: string | null;
}

export interface Found {
  decision: Decision;
  thread: Thread;
}

type AnswerHook = (decision: Decision, answer: DecisionAnswer, thread: Thread) => void;

declare module "./events.ts" {
  interface EventMap {
    "decision.opened": DecisionView;
    "decision.closed": Pick<DecisionView, "id" | "thread_id" | "kind" | "status" | "answer">;
  }
}

export type Decisions = ReturnType<typeof createDecisions>;

export const decisionView = ({ decision, thread }: Found): DecisionView => ({
  id: decision.id,
  thread_id: thread.id,
  thread_topic: thread.topic,
  agent_id: decision.agentId,
  kind: decision.kind,
  title: decision.title,
  detail: decision.detail,
  options: decision.options,
  fields: decision.fields,
  status: decision.status,
  answer: decision.answer,
  created_at: iso(decision.createdAt),
  expires_at: iso(decision.expiresAt),
  resolved_at: iso(decision.resolvedAt),
});

/** Everything that waits for the operator, of whatever kind. */
export function createDecisions({ store, events, log }: Context) {
  const { db } = store;
  const hooks: AnswerHook[] = [];
  const askers = new Map<string, (answer: DecisionAnswer | undefined) => void>();
  const isOpenDecision = eq(decisions.status, "open");

  const select = (where: SQL | undefined): Found[] =>
    db
      .select({ decision: decisions, thread: threadTable })
      .from(decisions)
      .innerJoin(threadTable, eq(threadTable.key, decisions.threadKey))
      .where(where)
      .orderBy(decisions.key)
      .all();

  const find = (id: string): Found | undefined => select(eq(decisions.id, id))[0];

  function insert(thread: Thread, spec: NewDecision, more: Partial<Decision> = {}): Decision {
    const { fields = [], detail = {} } = spec;
    const row = {
      id: newId(),
      ...spec,
      fields,
      detail,
      threadKey: thread.key,
      status: "open" as const,
      createdAt: Date.now(),
      ...more,
    };
    const decision = db.insert(decisions).values(row).returning().get();
    events.emit("decision.opened", decisionView({ decision, thread }), { operatorOnly: true });
    return decision;
  }

  function settle(
    { decision, thread }: Found,
    status: Decision["status"],
    answer: DecisionAnswer | null = null,
  ): Decision {
    const settled = db
      .update(decisions)
      .set({ status, answer, resolvedAt: Date.now() })
      .where(eq(decisions.key, decision.key))
      .returning()
      .get();
    events.emit(
      "decision.closed",
      { id: decision.id, thread_id: thread.id, kind: decision.kind, status, answer },
      { operatorOnly: true },
    );
    store.afterCommit(() => askers.get(decision.id)?.(answer ?? undefined));
    return settled;
  }

  function withdraw(id: string, status: Decision["status"] = "withdrawn"): void {
    const found = find(id);
    if (found?.decision.status === "open") settle(found, status);
  }

  // Whoever asked these is gone.
  for (const found of select(and(isOpenDecision, eq(decisions.live, true)))) settle(found, "withdrawn");

  return {
    find,

    /** The open ones, oldest first. Those of an ended thread come back if it is reopened. */
    list: (thread?: Thread): Found[] =>
      select(and(isOpenDecision, thread && eq(decisions.threadKey, thread.key))).filter((found) =>
        isOpen(found.thread),
      ),

    /** Inside a write. Opens a decision that outlives a restart; act on its answer with `onAnswer`. */
    open: (thread: Thread, spec: NewDecision): Decision => insert(thread, spec),

    /** Inside a write. Does nothing if the decision is no longer open. */
    withdraw: (id: string): void => withdraw(id),

    /** `hook` runs inside the write of each answer, and refuses the answer by throwing. */
    onAnswer: (hook: AnswerHook): void => void hooks.push(hook),

    /** Asks on behalf of a running process. Resolves without an answer if it expires or `signal` withdraws it. */
    async ask(
      thread: Thread,
      spec: NewDecision,
      { signal, timeoutMs }: { signal?: AbortSignal; timeoutMs?: number } = {},
    ): Promise<DecisionAnswer | undefined> {
      if (signal?.aborted) return undefined;
      const id = newId();
      const { promise, resolve } = Promise.withResolvers<DecisionAnswer | undefined>();
      const end = (status: Decision["status"]) => (): Promise<void> =>
        store
          .write(() => withdraw(id, status))
          .catch((error) => {
            log.warn("A decision could not be closed", error);
            resolve(undefined);
          });
      const abort = end("withdrawn");
      const timer = timeoutMs ? setTimeout(end("expired"), timeoutMs) : undefined;
      askers.set(id, resolve);
      signal?.addEventListener("abort", abort);
      try {
        await store.write(() =>
          insert(thread, spec, { id, live: true, expiresAt: timeoutMs ? Date.now() + timeoutMs : null }),
        );
        return await promise;
      } finally {
        clearTimeout(timer);
        askers.delete(id);
        signal?.removeEventListener("abort", abort);
      }
    },

    answer: ({ id, option, values }: v.InferOutput<typeof Answer>): Promise<DecisionView> =>
      store.write(() => {
        const found = find(id);
        if (!found) throw new ParleyError("NOT_FOUND", `No decision has the id ${id}.`);
        const { decision, thread } = found;
        if (decision.status !== "open")
          throw new ParleyError("CONFLICT", `This decision is no longer open: it was ${decision.status}.`);
        const chosen = decision.options.find((each) => each.id === option);
        if (!chosen) {
          throw new ParleyError(
            "INVALID_ARGUMENT",
            `option: must be one of ${decision.options.map((each) => each.id).join(", ")}`,
            { field: "option" },
          );
        }
        const fillsIn = decision.fields.length > 0 && !chosen.kind?.startsWith("reject");
        const answer = fillsIn ? { option, values: checkValues(decision.fields, values ?? {}) } : { option };
        const settled = settle(found, "answered", answer);
        for (const hook of hooks) hook(settled, answer, thread);
        return decisionView({ decision: settled, thread });
      }),
  };
}
