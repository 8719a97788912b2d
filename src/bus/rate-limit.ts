import type { Config } from "../config.ts";
import { ParleyError } from "../errors.ts";

const WINDOW_MS = 60_000;

/** Counts a post by `author`, or throws if it is one too many in the last minute. */
export function createRateLimit(config: Config): (author: string) => void {
  const posts = new Map<string, number[]>();
  let sweptAt = Date.now();

  return (author) => {
    const limit = config.rateLimit;
    if (!limit) return;
    const now = Date.now();
    const start = now - WINDOW_MS;
    if (sweptAt < start) {
      for (const [each, times] of posts) if ((times.at(-1) ?? 0) <= start) posts.delete(each);
      sweptAt = now;
    }
    const times = posts.get(author) ?? [];
    while ((times[0] ?? now) <= start) times.shift();
    const blocking = times.at(-limit);
    if (blocking !== undefined) {
      const retry_after = Math.max(1, Math.ceil((blocking - start) / 1000));
      const detail = `Rate limit exceeded: ${limit} posts a minute. Send the same call again in ${retry_after} s.`;
      throw new ParleyError("RATE_LIMITED", detail, { limit, window: WINDOW_MS / 1000, retry_after });
    }
    times.push(now);
    posts.set(author, times);
  };
}
