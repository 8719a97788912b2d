import { edenGC, fullGC } from "bun:jsc";

const YOUNG_EVERY = 256;
const ALL_EVERY = 1536;

/**
 * Call the returned function for each request. The engine sizes its heap by the machine's memory, and on a large
 * machine lets 50 MB of dead requests pile up. An idle bus collects nothing.
 */
export function createSweeper(): () => void {
  let requests = 0;
  return () => {
    if (++requests % YOUNG_EVERY === 0) setImmediate(requests % ALL_EVERY === 0 ? fullGC : edenGC);
  };
}
