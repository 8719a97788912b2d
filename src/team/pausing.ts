import { eq, sql } from "drizzle-orm";
import * as v from "valibot";
import type { Thread } from "../bus/context.ts";
import type { Decision } from "../bus/decisions.ts";
import { ThreadRef } from "../bus/lifecycle.ts";
import { described, whole } from "../input.ts";
import { allowances, type Budget } from "../store/schema/team.ts";
import type { TeamOptions } from "./context.ts";
import { family, lineage } from "./family.ts";
import type { Seats } from "./seats.ts";
import type { BudgetView } from "./views.ts";

export const SetBudget = v.object({
  ...ThreadRef.entries,
  turns: v.nullish(whole(1)),
  time_ms: v.nullish(described(whole(1), "Time that its seats spend in turns")),
  cost: v.nullish(described(v.pipe(v.number(), v.finite(), v.gtValue(0)), "As the agents report it")),
});

export const PAUSE_DECISION = "pause";

type Measure = keyof Budget;
const MEASURES: Record<Measure, string> = { turns: "turns", time_ms: "time", cost: "cost" };

/** `step` is the budget as the operator set it, which each Continue allows again. */
type Extended = Budget & { step?: Budget };

export type Pausing = ReturnType<typeof createPausing>;

/** The two things that pause a thread: too many turns without the operator, and a spent budget. All inside a write. */
export function createPausing({ store: { db }, bus: { threads, decisions }, config }: TeamOptions, seats: Seats) {
  const at = sql.placeholder;
  const ofThread = eq(allowances.threadKey, at("thread"));
  const read = db.select().from(allowances).where(ofThread).prepare();
  const reset = db.update(allowances).set({ unattended: 0 }).where(ofThread).prepare();
  const count = db
    .insert(allowances)
    .values({ threadKey: at("thread"), unattended: 1 })
    .onConflictDoUpdate({ target: allowances.threadKey, set: { unattended: sql`${allowances.unattended} + 1` } })
    .prepare();

  const budgetOf = (thread: Thread): Extended | null => read.get({ thread: thread.key })?.budget ?? null;

  /** Delegated work counts too, or a budget could be spent in child threads. */
  function spentIn(thread: Thread): BudgetView["spent"] {
    const all = family(threads, thread).flatMap(({ key }) => seats.everIn(key));
    const sum = (column: "turns" | "timeMs" | "cost"): number => all.reduce((total, seat) => total + seat[column], 0);
    const currency = all.find((seat) => seat.currency)?.currency ?? null;
    return { turns: sum("turns"), time_ms: sum("timeMs"), cost: Number(sum("cost").toFixed(8)), currency };
  }

  function exhausted(thread: Thread): Measure[] {
    const budget = budgetOf(thread);
    if (!budget) return [];
    const spent = spentIn(thread);
    return (Object.keys(MEASURES) as Measure[]).filter((measure) => spent[measure] >= (budget[measure] ?? Infinity));
  }

  function store(thread: Thread, budget: Extended | null): void {
    db.insert(allowances)
      .values({ threadKey: thread.key, budget })
      .onConflictDoUpdate({ target: allowances.threadKey, set: { budget } })
      .run();
  }

  function pause({ key }: Thread, reason: "loop" | "budget", title: string, text: string): void {
    const thread = threads.findByKey(key) as Thread;
    if (thread.paused) return;
    decisions.open(threads.update(thread, { paused: true }), {
      kind: PAUSE_DECISION,
      title,
      detail: { text, reason },
      options: [
        { id: "continue", label: "Continue" },
        { id: "stop", label: "Stop all", kind: "reject_once" },
      ],
    });
  }

  /** Lifts a thread's pause, or only one that has this reason. */
  function resume(thread: Thread, reason?: "loop" | "budget"): void {
    if (!thread.paused) return;
    const open = decisions.list(thread).find(({ decision }) => decision.kind === PAUSE_DECISION)?.decision;
    if (reason && open && open.detail.reason !== reason) return;
    if (open) decisions.withdraw(open.id);
    threads.update(thread, { paused: false });
  }

  /** Pauses each thread, from this one up, whose budget is spent. */
  function checkBudgets(thread: Thread): boolean {
    let isLeft = true;
    for (const each of lineage(threads, thread)) {
      const names = exhausted(each).map((measure) => MEASURES[measure]);
      if (!names.length) continue;
      isLeft = false;
      const text = "Continue allows as much again as you set.";
      pause(each, "budget", `Paused: the budget for ${names.join(" and ")} is spent`, text);
    }
    return isLeft;
  }

  function extend(thread: Thread): void {
    const { step, ...budget } = { ...budgetOf(thread) };
    const first = step ?? { ...budget };
    const spent = spentIn(thread);
    for (const measure of exhausted(thread)) budget[measure] = spent[measure] + (first[measure] ?? 0);
    store(thread, { ...budget, step: first });
  }

  return {
    resume,
    checkBudgets,

    /** Whether a turn may start now. If so, it is counted; if not, the thread is paused. */
    admit(thread: Thread): boolean {
      if (thread.paused || !checkBudgets(thread)) return false;
      const unattended = read.get({ thread: thread.key })?.unattended ?? 0;
      if (unattended < config.turnLimit) {
        count.run({ thread: thread.key });
        return true;
      }
      const text = "The agents have more to say to each other. Their messages are kept until you continue.";
      pause(thread, "loop", `Paused after ${unattended} turns without a word from you`, text);
      return false;
    },

    /** The operator wrote or decided something here, which counts for the threads below too. Returns them all. */
    attend(thread: Thread, liftsPause: boolean): Thread[] {
      const all = family(threads, thread);
      for (const each of all) {
        reset.run({ thread: each.key });
        if (liftsPause) resume(each, "loop");
      }
      return all;
    },

    /** The operator chose Continue. */
    proceed(thread: Thread, { detail }: Decision): void {
      if (detail.reason === "budget") extend(thread);
      resume(thread);
    },

    /** Returns the threads that it applies to. */
    setBudget(thread: Thread, { turns, time_ms, cost }: v.InferOutput<typeof SetBudget>): Thread[] {
      const budget = { turns: turns ?? undefined, time_ms: time_ms ?? undefined, cost: cost ?? undefined };
      store(thread, (turns ?? time_ms ?? cost) ? budget : null);
      if (!exhausted(thread).length) resume(thread, "budget");
      return family(threads, thread);
    },

    view(thread: Thread): BudgetView {
      const { turns = null, time_ms = null, cost = null } = budgetOf(thread) ?? {};
      return { thread_id: thread.id, turns, time_ms, cost, spent: spentIn(thread) };
    },
  };
}
