import type { Database } from "bun:sqlite";
import { toParleyError } from "../errors.ts";

export interface Writer {
  /**
   * The only way to change the database. `work` must be synchronous, and is all or nothing. The promise settles
   * once the commit is synced; work that is queued in the same tick shares that commit.
   */
  write<Result>(work: () => Result): Promise<Result>;
  /** Runs `effect` when the current write has been committed, or at once outside a write. */
  afterCommit(effect: () => void): void;
  /** Commits what is queued now. */
  flush(): void;
}

interface Job {
  work: () => unknown;
  resolve: (result: unknown) => void;
  reject: (error: unknown) => void;
  effects: (() => void)[];
  outcome?: { result: unknown } | { error: unknown };
}

export function createWriter(sqlite: Database): Writer {
  let queue: Job[] = [];
  let current: Job | undefined;
  // Nested in `runAll`, this is a savepoint: one job's failure leaves the others in the batch whole.
  const runOne = sqlite.transaction((job: Job) => job.work());
  const runAll = sqlite.transaction((jobs: Job[]) => {
    for (const job of jobs) {
      current = job;
      try {
        job.outcome = { result: runOne(job) };
      } catch (error) {
        // A full disk makes SQLite roll back the whole transaction.
        if (!sqlite.inTransaction) throw error;
        job.outcome = { error };
      }
    }
  });

  function settle({ outcome, effects, resolve, reject }: Job): void {
    if (!outcome || "error" in outcome) {
      reject(toParleyError(outcome?.error));
      return;
    }
    resolve(outcome.result);
    // Microtasks keep the order of the commit, and let no effect's failure stop another.
    for (const effect of effects) queueMicrotask(effect);
  }

  function flush(): void {
    const jobs = queue;
    if (!jobs.length) return;
    queue = [];
    try {
      runAll.immediate(jobs);
    } catch (error) {
      for (const job of jobs) job.outcome = { error };
    }
    current = undefined;
    for (const job of jobs) settle(job);
  }

  return {
    flush,
    write: <Result>(work: () => Result) =>
      new Promise<Result>((resolve, reject) => {
        if (queue.push({ work, resolve: resolve as Job["resolve"], reject, effects: [] }) === 1) setImmediate(flush);
      }),
    afterCommit(effect) {
      if (current) current.effects.push(effect);
      else effect();
    },
  };
}
