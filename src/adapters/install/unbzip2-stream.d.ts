declare module "unbzip2-stream/lib/bit_iterator.js" {
  export interface Bits {
    (count: number | null): number;
    bytesRead: number;
  }
  export default function bitIterator(nextBuffer: () => Uint8Array): Bits;
}

declare module "unbzip2-stream/lib/bzip2.js" {
  import type { Bits } from "unbzip2-stream/lib/bit_iterator.js";

  const bzip2: {
    /** Returns the block size, in units of 100,000 bytes. */
    header(bits: Bits): number;
    /** Decodes one block. Returns the checksum so far, or null at the end of a stream. */
    decompress(bits: Bits, write: (byte: number) => void, work: Int32Array, size: number, crc: number): number | null;
  };
  export default bzip2;
}
