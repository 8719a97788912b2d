import { readSync } from "node:fs";
import bitIterator from "unbzip2-stream/lib/bit_iterator.js";
import bzip2 from "unbzip2-stream/lib/bzip2.js";

declare const self: Worker;

const CHUNK_BYTES = 1024 * 1024;

function startsStream(fd: number, position: number): boolean {
  const start = Buffer.alloc(3);
  readSync(fd, start, { position });
  return start.toString() === "BZh";
}

/** One block at a time. The library's own stream decodes all that it is given, and a kilobyte can hold a gigabyte. */
function* decode(fd: number): Generator<Uint8Array, null> {
  const input = Buffer.allocUnsafe(CHUNK_BYTES);
  const bits = bitIterator(() => {
    const length = readSync(fd, input);
    if (!length) throw new Error("unexpected end of file");
    return input.subarray(0, length);
  });
  const full: Uint8Array[] = [];
  let chunk = new Uint8Array(CHUNK_BYTES);
  let filled = 0;

  function write(byte: number): void {
    chunk[filled++] = byte;
    if (filled < CHUNK_BYTES) return;
    full.push(chunk);
    chunk = new Uint8Array(CHUNK_BYTES);
    filled = 0;
  }

  // Parallel compressors write several streams end to end, and BSD's tar pads the last with zeros.
  while (startsStream(fd, bits.bytesRead)) {
    const work = new Int32Array(bzip2.header(bits) * 100_000);
    for (let crc: number | null = 0; crc !== null; ) {
      crc = bzip2.decompress(bits, write, work, work.length, crc);
      yield* full.splice(0);
    }
  }
  yield chunk.subarray(0, filled);
  return null;
}

let chunks: ReturnType<typeof decode> | undefined;

/** Each message names the open file, and is answered with its next chunk, null at its end, or what is wrong with it. */
self.onmessage = ({ data: fd }: MessageEvent<number>): void => {
  try {
    chunks ??= decode(fd);
    self.postMessage(chunks.next().value);
  } catch (error) {
    self.postMessage((error as Error).message);
  }
};
