import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";

const STAMP = ".copied";

async function fingerprint(pack: string): Promise<string> {
  const hash = new Bun.CryptoHasher("sha256");
  for (const name of (await readdir(pack, { recursive: true })).sort()) {
    const found = await lstat(join(pack, name));
    if (name !== STAMP && !found.isDirectory()) hash.update(`${name} ${found.size} ${found.mtimeMs}\n`);
  }
  return hash.digest("hex");
}

/** Marks a pack as a fresh copy of its source. */
export async function stamp(pack: string): Promise<void> {
  await Bun.write(join(pack, STAMP), await fingerprint(pack));
}

/** Whether a pack holds work that its source does not. People and agents edit skills through their links. */
export async function holdsEdits(pack: string): Promise<boolean> {
  const found = await lstat(pack).catch(() => undefined);
  if (!found?.isDirectory()) return false;
  const file = Bun.file(join(pack, STAMP));
  return !(await file.exists()) || (await file.text()) !== (await fingerprint(pack));
}
