import { existsSync, statSync } from "node:fs";
import { extname, isAbsolute, posix, relative, resolve, sep } from "node:path";
import { realPath } from "../paths.ts";
import { compile, type Glob, hasWildcard, overlap } from "./globs.ts";

/** The files that a claim or an edit is about. */
export interface Scope {
  threadKey: number;
  pattern: string;
  root: string | null;
  glob: string;
}

const IGNORES_CASE = process.platform === "darwin" || process.platform === "win32";
const fold = (text: string): string => (IGNORES_CASE ? text.toLowerCase() : text).normalize();

const real = (path: string): string => realPath(path, path) ?? path;

function shown(path: string, workspace: string | null): string {
  const within = workspace === null ? path : relative(real(workspace), path);
  return (within.split(sep)[0] === ".." ? path : within).replaceAll(sep, "/");
}

/** A name that does not exist yet is taken for a folder unless it has an extension. */
const isFolder = (path: string, onDisk: boolean): boolean =>
  onDisk && existsSync(path) ? statSync(path).isDirectory() : extname(path) === "";

/** What `given` covers for an agent that works in `workspace`. A folder covers all that is in it. */
export function scopeOf(given: string, threadKey: number, workspace: string | null): Scope {
  const path = given.trim();
  // The workspace's own name is never a glob.
  const own = workspace !== null && path.startsWith(workspace + sep) ? `.${path.slice(workspace.length)}` : path;
  const names = posix.normalize(own.replaceAll("\\", "/")).split("/");
  const firstWild = names.findIndex(hasWildcard);
  const start = (firstWild < 0 ? names : [...names.slice(0, firstWild), ""]).join("/");
  const wild = firstWild < 0 ? "" : names.slice(firstWild).join("/").replace(/\/$/, "/**");
  const root = workspace !== null || isAbsolute(start) ? real(resolve(workspace ?? "", start)) : null;
  const glob = wild || (start.endsWith("/") || isFolder(root ?? start, root !== null) ? "**" : "");
  const pattern = posix.join(root === null ? start : shown(root, workspace), glob);
  return { threadKey, pattern, root, glob };
}

/** One file, whose name may hold any character, or a folder that is to be moved or deleted. */
export function scopeOfFile(path: string, threadKey: number, workspace: string | null): Scope {
  const root = real(resolve(workspace ?? "", path));
  const glob = existsSync(root) && isFolder(root, true) ? "**" : "";
  return { threadKey, pattern: posix.join(shown(root, workspace), glob), root, glob };
}

export interface Compiled {
  threadKey: number;
  onDisk: Glob | null;
  inWorkspace: Glob;
}

export function compileScope({ threadKey, pattern, root, glob }: Scope): Compiled {
  const under = (start: string): Glob => compile(fold(start), fold(glob));
  return {
    threadKey,
    onDisk: root === null ? null : under(root),
    inWorkspace: under(pattern.slice(0, pattern.length - glob.length)),
  };
}

/** Real paths meet across threads. Where a workspace is unknown, relative paths meet within one thread. */
export const collide = (a: Compiled, b: Compiled): boolean =>
  a.onDisk && b.onDisk
    ? overlap(a.onDisk, b.onDisk)
    : a.threadKey === b.threadKey && overlap(a.inWorkspace, b.inWorkspace);

/** A quick test that rules out most pairs: two scopes meet on disk only if one's root lies in the other's. */
export function mayCollide(a: Pick<Scope, "root">, b: Pick<Scope, "root">): boolean {
  if (a.root === null || b.root === null) return true;
  const [x, y] = [fold(a.root), fold(b.root)];
  return x.startsWith(y) || y.startsWith(x);
}
