import { link, mkdir, realpath, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join, posix, sep } from "node:path";
import { ParleyError } from "../../errors.ts";
import { tooLarge } from "../../limits.ts";
import { pathInside } from "../distribution.ts";
import type { ArchiveEntry } from "./archive.ts";
import type { Job } from "./job.ts";

export const RAISE_LIMIT = "If you trust it, raise the setting unpackLimit.";

/** What an entry takes on disk before it has any content. */
const ENTRY_BYTES = 4096;

const escapes = (name: string): ParleyError =>
  new ParleyError("UPSTREAM_FAILED", `The archive was refused: "${name.slice(0, 200)}" leads outside its folder.`);

/** Writes an archive's entries into the job's folder, and nothing anywhere else. */
export async function unpack(entries: AsyncIterable<ArchiveEntry>, { folder, limit, signal, report }: Job) {
  const root = await realpath(folder);
  const symlinks = new Map<string, string>();
  let bytes = 0;

  function count(more: number): void {
    signal.throwIfAborted();
    bytes += more;
    if (bytes > limit) throw tooLarge("The unpacked archive", limit, RAISE_LIMIT);
    report({ step: "unpacking", bytes });
  }

  async function* counted(content: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of content) {
      count(chunk.length);
      yield chunk;
    }
  }

  function place(name: string, shown = name): string {
    const inside = pathInside(name);
    if (inside === undefined) throw escapes(shown);
    return join(root, inside);
  }

  for await (const entry of entries) {
    count(ENTRY_BYTES);
    const path = place(entry.name);
    await mkdir(entry.type === "directory" ? path : dirname(path), { recursive: true });
    if (entry.type === "file")
      await writeFile(path, counted(entry.content), { mode: entry.mode & 0o111 ? 0o755 : 0o644 });
    if (entry.type === "other") for await (const chunk of entry.content) count(chunk.length);
    // tar stores a file that it was given twice as a link to itself.
    if (entry.type === "link" && place(entry.target, entry.name) !== path) {
      await rm(path, { force: true });
      await link(place(entry.target), path);
    }
    if (entry.type === "symlink") {
      if (/^([\\/]|[a-z]:)/i.test(entry.target)) throw escapes(entry.name);
      place(posix.join(posix.dirname(entry.name), entry.target), entry.name);
      symlinks.set(path, entry.target);
    }
  }

  // Links come last, when every folder exists, so that nothing is ever written through one.
  for (const [path, target] of symlinks) await symlink(target, path);
  for (const path of symlinks.keys()) {
    // Each looked harmless alone, but one can lead through another.
    const real = await realpath(path).catch(() => path);
    if (!(real + sep).startsWith(root + sep)) throw escapes(path.slice(root.length + 1));
  }
}
