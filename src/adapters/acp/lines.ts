import { setImmediate } from "node:timers/promises";
import { LIMITS } from "../../limits.ts";

export interface Line {
  /** Null for a line over the limit, which is reported as soon as it passes the limit and is never held whole. */
  text: string | null;
  /** Where it starts, in bytes. */
  offset: number;
}

const NEWLINE = 10;
const SLICE_MS = 8;

/** Splits bytes into lines, and lets other work run however fast they come. */
export async function* readLines(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  limit: number = LIMITS.acpLineBytes,
): AsyncGenerator<Line> {
  const decoder = new TextDecoder();
  let pieces: Uint8Array[] = [];
  let length = 0;
  let offset = 0;
  let pauseAt = performance.now() + SLICE_MS;
  const line = (): Line => ({ text: decoder.decode(pieces.length === 1 ? pieces[0] : Buffer.concat(pieces)), offset });

  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline === -1 ? chunk.length : newline;
      const fitted = length <= limit;
      length += end - start;
      if (length <= limit) pieces.push(chunk.subarray(start, end));
      else if (fitted) {
        pieces = [];
        yield { text: null, offset };
      }
      if (newline !== -1) {
        if (length <= limit) yield line();
        offset += length + 1;
        pieces = [];
        length = 0;
      }
      start = end + 1;
      if (performance.now() > pauseAt) {
        await setImmediate();
        pauseAt = performance.now() + SLICE_MS;
      }
    }
  }
  if (pieces.length) yield line();
}
