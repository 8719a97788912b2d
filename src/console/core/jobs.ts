import type { JobReply, Jobs } from "../worker.ts";

let worker: Worker | undefined;

/** Runs one of the worker's jobs. */
export function runJob<Job extends keyof Jobs>(job: Job, ...args: Parameters<Jobs[Job]>): ReturnType<Jobs[Job]> {
  worker ??= new Worker(WORKER_URL, { type: "module" });
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ job, args }, [port2]);
  return new Promise<unknown>((resolve, reject) => {
    port1.onmessage = ({ data }: MessageEvent<JobReply>) => {
      port1.close();
      if ("error" in data) reject(new Error(data.error));
      else resolve(data.value);
    };
  }) as ReturnType<Jobs[Job]>;
}
