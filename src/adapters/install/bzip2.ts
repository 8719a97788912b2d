import { open } from "node:fs/promises";
import { join } from "node:path";

const WORKER = join(
  import.meta.dir,
  Bun.isStandaloneExecutable ? "adapters/install/bzip2-worker.js" : "bzip2-worker.ts",
);

/** Decodes a file on another thread, and no faster than it is read. */
export async function* readBzip2(path: string): AsyncGenerator<Uint8Array> {
  await using file = await open(path);
  const worker = new Worker(WORKER);
  const closed = new Promise((resolve) => worker.addEventListener("close", resolve));
  const next = (): Promise<Uint8Array | string | null> =>
    new Promise((resolve) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = ({ message }) => resolve(message);
      worker.postMessage(file.fd);
    });
  try {
    for (let chunk = await next(); chunk !== null; chunk = await next()) {
      if (typeof chunk === "string") throw new Error(chunk);
      yield chunk;
    }
  } finally {
    worker.terminate();
    await closed;
  }
}
