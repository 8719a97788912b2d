import { useEffect, useRef, useState } from "preact/hooks";
import { runJob } from "../core/jobs.ts";
import type { Jobs } from "../worker.ts";

type Outcome<Job extends keyof Jobs> = { value?: Awaited<ReturnType<Jobs[Job]>>; error?: Error };

/** While text streams in, only a pause is worth the work. */
const PAUSE_MS = 200;

/** The outcome of a job for exactly these arguments, or undefined while it is being worked out. */
export function useJob<Job extends keyof Jobs>(job: Job, ...args: Parameters<Jobs[Job]>): Outcome<Job> | undefined {
  const [done, setDone] = useState<Outcome<Job> & { args: unknown[] }>();
  const delay = useRef(0);
  useEffect(() => {
    const run = async (): Promise<void> => {
      try {
        setDone({ args, value: await runJob(job, ...args) });
      } catch (error) {
        setDone({ args, error: error as Error });
      }
    };
    const timer = setTimeout(run, delay.current);
    delay.current = PAUSE_MS;
    return () => clearTimeout(timer);
  }, args);
  return done?.args.every((each, at) => each === args[at]) ? done : undefined;
}
