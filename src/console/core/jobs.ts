import type { JobReply, Jobs } from "../worker.ts";
import { t } from "./i18n.ts";

/** One for each kind of job, so that a slow diagram never holds up the diff of a decision. */
const workers = new Map<keyof Jobs, Worker>();

export function runJob<Job extends keyof Jobs>(job: Job, ...args: Parameters<Jobs[Job]>): ReturnType<Jobs[Job]> {
  const worker = workers.get(job) ?? new Worker(WORKER_URL, { type: "module" });
  workers.set(job, worker);
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ job, args }, [port2]);
  return new Promise<unknown>((resolve, reject) => {
    // Its script cannot be loaded once the bus has been upgraded.
    function fail(): void {
      workers.delete(job);
      reject(new Error(t("This could not be loaded")));
    }
    worker.addEventListener("error", fail);
    port1.onmessage = ({ data }: MessageEvent<JobReply>) => {
      worker.removeEventListener("error", fail);
      port1.close();
      if ("error" in data) reject(new Error(data.error));
      else resolve(data.value);
    };
  }) as ReturnType<Jobs[Job]>;
}
