/** Runs one piece of work at a time for each name. */
export function createQueues() {
  const tails = new Map<string, Promise<unknown>>();

  return {
    run<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
      const result = (tails.get(name) ?? Promise.resolve()).then(work);
      const tail: Promise<unknown> = Promise.allSettled([result]).then(
        () => tails.get(name) === tail && tails.delete(name),
      );
      tails.set(name, tail);
      return result;
    },

    async drained(): Promise<void> {
      while (tails.size) await Promise.all(tails.values());
    },
  };
}
