import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { Readable, type Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { crc32, createGunzip } from "node:zlib";
import { extract } from "tar-stream";
import { type Entry, openPromise } from "yauzl";
import { readBzip2 } from "./bzip2.ts";

export type Format = "tar" | "tar.gz" | "tar.bz2" | "zip";

export type ArchiveEntry = { name: string } & (
  | { type: "directory" }
  | { type: "symlink" | "link"; target: string }
  /** `other` is a device, a pipe or the like, whose content must still be read past. */
  | { type: "file" | "other"; mode: number; content: AsyncIterable<Uint8Array> }
);

const SIGNATURES: Record<Format, RegExp> = {
  "tar.gz": /^.\x8b/s,
  "tar.bz2": /^BZh\d/,
  zip: /^PK[^ -~]{2}/,
  tar: /^.{257}ustar/s,
};

/** By content, since an address often says nothing of it. `start` is the file's first bytes as Latin-1. */
export function formatOf(start: string): Format | undefined {
  return (Object.keys(SIGNATURES) as Format[]).find((format) => SIGNATURES[format].test(start));
}

async function* tarEntries(path: string, format: Format): AsyncGenerator<ArchiveEntry> {
  const tar = extract({ allowUnknownFormat: true } as object);
  const source = format === "tar.bz2" ? Readable.from(readBzip2(path)) : createReadStream(path);
  const sink = tar as unknown as Writable;
  const piped = format === "tar.gz" ? pipeline(source, createGunzip(), sink) : pipeline(source, sink);
  piped.catch((error: Error) => tar.destroy(error));
  for await (const entry of tar) {
    const { name, type, mode, linkname, pax } = entry.header;
    if (!type || Object.keys(pax ?? {}).some((key) => key.startsWith("GNU.sparse"))) {
      throw new Error(`${name} is stored in a form that Parley cannot read, such as a sparse file`);
    }
    const content = entry as AsyncIterable<Uint8Array>;
    if (type === "directory") yield { name, type };
    else if (type === "symlink" || type === "link") yield { name, type, target: linkname };
    else yield { name, type: type === "file" || type === "contiguous-file" ? "file" : "other", mode, content };
    entry.resume();
  }
}

const LINK_BYTES = 4096;
const MADE_ON_UNIX = 3;

/** Unix's zip programs write UTF-8 names and often do not mark them so. */
const nameOf = ({ versionMadeBy, fileName, fileNameRaw }: Entry): string =>
  versionMadeBy >> 8 === MADE_ON_UNIX && isUtf8(fileNameRaw) ? fileNameRaw.toString().replaceAll("\\", "/") : fileName;

/** The library leaves checksums to its caller. */
async function* verified(entry: Entry, content: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let crc = 0;
  for await (const chunk of content) {
    crc = crc32(chunk, crc);
    yield chunk;
  }
  if (crc !== entry.crc32) throw new Error(`${entry.fileName} is damaged`);
}

async function* zipEntries(path: string): AsyncGenerator<ArchiveEntry> {
  const zip = await openPromise(path, { lazyEntries: true, autoClose: false });
  try {
    for await (const entry of zip.eachEntry()) {
      const name = nameOf(entry);
      const mode = entry.externalFileAttributes >>> 16;
      const isLink = (mode & 0o170000) === 0o120000 && entry.uncompressedSize <= LINK_BYTES;
      if (name.endsWith("/")) yield { name, type: "directory" };
      else if (isLink) yield { name, type: "symlink", target: await text(await zip.openReadStreamPromise(entry)) };
      else yield { name, type: "file", mode, content: verified(entry, await zip.openReadStreamPromise(entry)) };
    }
  } finally {
    zip.close();
  }
}

/** Reads an archive from disk as it goes. Each entry's content has to be read before the next entry is asked for. */
export function entriesOf(path: string, format: Format): AsyncGenerator<ArchiveEntry> {
  return format === "zip" ? zipEntries(path) : tarEntries(path, format);
}
