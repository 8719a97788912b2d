/** Runs `work`, and says how long the server kept another client waiting meanwhile, at worst. */
export async function longestStall(url: string, work: () => Promise<unknown>): Promise<number> {
  // In a thread of its own, so that the benchmark's own work is not taken for the server's.
  const worker = new Worker(import.meta.path);
  const next = () =>
    new Promise<number>((resolve) => worker.addEventListener("message", ({ data }) => resolve(data), { once: true }));
  try {
    worker.postMessage(url);
    await next();
    await work();
    worker.postMessage("stop");
    return await next();
  } finally {
    worker.terminate();
  }
}

if (!Bun.isMainThread) {
  let stopped = false;
  self.onmessage = async ({ data: url }) => {
    stopped = url === "stop";
    if (stopped) return;
    const ping = async () => (await fetch(`${url}/health`)).text();
    await ping();
    postMessage(0);
    let longest = 0;
    while (!stopped) {
      const start = performance.now();
      await ping();
      longest = Math.max(longest, performance.now() - start);
      await Bun.sleep(1);
    }
    postMessage(longest);
  };
}
