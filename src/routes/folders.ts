import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import * as v from "valibot";
import { ThreadRef } from "../bus/lifecycle.ts";
import { resolveWorkspace } from "../bus/workspace.ts";
import { codeOf, ParleyError } from "../errors.ts";
import type { Env } from "../home.ts";
import { described, text } from "../input.ts";
import type { Services } from "../services.ts";
import { fields, openGit } from "../team/worktrees/git.ts";
import { operator, type Route } from "./route.ts";

export interface FolderView {
  path: string;
  parent: string | null;
  /** The first 500 by name, without the hidden ones. */
  folders: { name: string; path: string; is_repository: boolean }[];
}

const FolderQuery = v.object({ path: v.optional(described(text(4096), "The user's home by default")) });
const FileQuery = v.object({ ...ThreadRef.entries, q: v.optional(text(500), "") });

const LISTED_FOLDERS = 500;
const OFFERED_FILES = 20;
/** About 100,000 paths. */
const LISTING_BYTES = 6 * 1024 * 1024;
const WALKED_ENTRIES = 20_000;
/** Long enough to type a name against one listing. */
const LISTING_MS = 5000;

async function listFolder(path: string): Promise<FolderView> {
  const entries = await readdir(path, { withFileTypes: true }).catch((error) => {
    throw new ParleyError("FORBIDDEN", `The folder ${path} cannot be read (${codeOf(error)}).`, { field: "path" });
  });
  const names: string[] = [];
  for (const entry of entries.filter(({ name }) => !name.startsWith("."))) {
    const target = entry.isSymbolicLink() ? await stat(join(path, entry.name)).catch(() => undefined) : entry;
    if (target?.isDirectory()) names.push(entry.name);
  }
  const folders = names
    .sort(new Intl.Collator(undefined, { numeric: true }).compare)
    .slice(0, LISTED_FOLDERS)
    .map((name) => ({ name, path: join(path, name), is_repository: existsSync(join(path, name, ".git")) }));
  return { path, parent: dirname(path) === path ? null : dirname(path), folders };
}

/** The files nearest the top, for a folder that git does not know. */
async function walk(root: string): Promise<string[]> {
  const [files, folders] = [[] as string[], [""]];
  for (const folder of folders) {
    if (files.length + folders.length > WALKED_ENTRIES) break;
    for (const entry of await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
      if (!entry.isDirectory()) files.push(posix.join(folder, entry.name));
      else if (!/^(\.|node_modules$)/.test(entry.name)) folders.push(posix.join(folder, entry.name));
    }
  }
  return files;
}

async function listFiles(root: string, env: Env): Promise<string[]> {
  const git = await openGit(root, env).catch(() => undefined);
  const args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const listed = fields((await git?.attempt(args, { limit: LISTING_BYTES }))?.out ?? "");
  return listed.length ? listed : walk(root);
}

/** Names that start with the text come first, then names that hold it, then paths that do; the shorter the better. */
function bestMatches(files: string[], typed: string): string[] {
  const wanted = typed.toLowerCase();
  const best: { file: string; cost: number }[] = [];
  for (const file of files) {
    const at = file.toLowerCase().lastIndexOf(wanted);
    const name = file.lastIndexOf("/") + 1;
    const cost = (at === name ? 0 : at > name ? 10_000 : 20_000) + file.length;
    if (at < 0 || cost >= (best[OFFERED_FILES - 1]?.cost ?? Number.POSITIVE_INFINITY)) continue;
    best.push({ file, cost });
    best.sort((a, b) => a.cost - b.cost).splice(OFFERED_FILES);
  }
  return [...new Set(best.map(({ file }) => file))];
}

export function folderRoutes({ env, bus, team }: Services): Route[] {
  const listings = new Map<string, Promise<string[]>>();

  async function files({ thread_id, q }: v.InferOutput<typeof FileQuery>): Promise<string[]> {
    const thread = bus.threads.get(thread_id);
    const root = thread.workspace ?? team.roster.of(thread).find((seat) => seat.workspace)?.workspace;
    if (!root || !existsSync(root)) return [];
    const listing =
      listings.get(root) ??
      listFiles(root, env).finally(() => setTimeout(() => listings.delete(root), LISTING_MS).unref());
    listings.set(root, listing);
    return bestMatches(await listing, q);
  }

  return [
    operator("GET /api/folders", "List the folders in a folder of the bus's machine.", FolderQuery, ({ path }) =>
      listFolder(resolveWorkspace(path || "~", env)),
    ),
    operator(
      "GET /api/threads/:thread_id/files",
      "Find files in a thread's workspace by a part of their path.",
      FileQuery,
      files,
    ),
  ];
}
