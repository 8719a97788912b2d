import { copyFile, mkdir, readdir, realpath, rename, rm, stat } from "node:fs/promises";
import { basename, join, relative, sep } from "node:path";
import { tooLarge } from "../../limits.ts";
import { invalid } from "../invalid.ts";
import { NAME, readHeader, SKILL_FILE, skillFileIn } from "./skill-file.ts";

const DEPTH = 5;
const FOLDERS = 20_000;
const PACK_BYTES = 256 * 1024 * 1024;
/** What a file takes on disk before it has any content. */
const FILE_BYTES = 4096;

const isWithin = (path: string, folder: string): boolean => (path + sep).startsWith(folder + sep);

export interface Source {
  folder: string;
  /** The name for a skill at its very top that gives none. */
  name: string;
  /** The user's own folder may be made of links to skills elsewhere. A stranger's repository may not. */
  trusted: boolean;
}

/** The folders under a source that hold a SKILL.md, shallowest first. */
async function findSkills(root: string, trusted: boolean): Promise<string[]> {
  const depths = new Map([[root, 0]]);
  const skills: string[] = [];
  for (const [folder, depth] of depths) {
    if (await skillFileIn(folder)) {
      skills.push(folder);
      continue;
    }
    for (const entry of depth < DEPTH ? await readdir(folder, { withFileTypes: true }) : []) {
      if (entry.isFile() || /^(\.git|node_modules)$/.test(entry.name)) continue;
      const path = await realpath(join(folder, entry.name)).catch(() => folder);
      const isNew = !depths.has(path) && (trusted || isWithin(path, root));
      if (isNew && (await stat(path)).isDirectory()) depths.set(path, depth + 1);
    }
    if (depths.size > FOLDERS) throw invalid("source", `it has over ${FOLDERS} folders. Name the one with the skills`);
  }
  return skills;
}

/** Copies each skill of a source into `target`, under its name. */
export async function gatherSkills({ folder: given, name: ownName, trusted }: Source, target: string): Promise<void> {
  const root = await realpath(given);
  const draft = join(target, ".skill");
  let bytes = 0;

  /** A link becomes a copy. One that leads out of the source is left out, as it could name any file of the user's. */
  async function copy(from: string, to: string, above: string[]): Promise<void> {
    const real = await realpath(from).catch(() => undefined);
    if (!real || above.includes(real) || !(isWithin(real, root) || isWithin(real, above[0] ?? real))) return;
    const found = await stat(real);
    bytes += FILE_BYTES + (found.isFile() ? found.size : 0);
    if (bytes > PACK_BYTES) throw tooLarge("The pack", PACK_BYTES, "Name a folder with fewer skills.");
    if (found.isFile()) return copyFile(real, to);
    if (!found.isDirectory()) return;
    await mkdir(to, { recursive: true });
    for (const name of await readdir(real)) {
      if (name !== ".git") await copy(join(real, name), join(to, name), [...above, real]);
    }
  }

  const taken = new Map<string, { shown: string; hash: number | bigint }>();
  for (const folder of await findSkills(root, trusted)) {
    await copy(folder, draft, []);
    const shown = relative(root, folder) || ownName;
    const copied = await skillFileIn(draft);
    if (!copied || !(await stat(copied)).isFile())
      throw invalid("source", `the SKILL.md in ${shown} is not a file of it`);
    const file = join(draft, SKILL_FILE);
    await rename(copied, file);
    const { name = (folder === root ? ownName : basename(folder)).replace(/\s+/g, "-") } = await readHeader(file);
    if (!NAME.test(name)) throw invalid("source", `the SKILL.md in ${shown} needs a name of letters, digits and -`);
    const hash = Bun.hash(await Bun.file(file).bytes());
    const first = taken.get(name.toLowerCase());
    if (first && first.hash !== hash) {
      throw invalid("source", `${first.shown} and ${shown} both hold a skill named ${name}. Add one of those folders`);
    }
    taken.set(name.toLowerCase(), { shown, hash });
    // A repository often holds the same skill once for each agent's folder.
    await (first ? rm(draft, { recursive: true }) : rename(draft, join(target, name)));
  }
  if (!taken.size) throw invalid("source", `no folder in it holds a ${SKILL_FILE}`);
}
