import { readSync } from "node:fs";
import { open } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import bitIterator from "unbzip2-stream/lib/bit_iterator.js";
import bzip2 from "unbzip2-stream/lib/bzip2.js";

const CHUNK_BYTES = 1024 * 1024;

/**
 * Decodes a file one block at a time. The library's own stream decodes all that it is given at once, and a kilobyte of
 * bzip2 can hold a gigabyte.
 */
export async function* readBzip2(path: string): AsyncGenerator<Uint8Array> {
  await using file = await open(path);
  const { size } = await file.stat();
  const input = Buffer.allocUnsafe(CHUNK_BYTES);
  const bits = bitIterator(() => {
    const length = readSync(file.fd, input);
    if (!length) throw new Error("unexpected end of file");
    return input.subarray(0, length);
  });
  // It keeps its tables on `this`, and two archives may be unpacked at once.
  const decoder: typeof bzip2 = Object.create(bzip2);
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

  // Parallel compressors write several streams end to end.
  while (bits.bytesRead < size) {
    const work = new Int32Array(decoder.header(bits) * 100_000);
    for (let crc: number | null = 0; crc !== null; await setImmediate()) {
      crc = decoder.decompress(bits, write, work, work.length, crc);
      yield* full.splice(0);
    }
  }
  yield chunk.subarray(0, filled);
}
