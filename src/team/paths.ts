import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { fold } from "../bus/names.ts";
import { codeOf } from "../errors.ts";

const MAX_LINKS = 40;

/** What an agent or git runs or obeys without asking: hooks, MCP servers, permission rules. */
const GUARDED_NAMES = new Set([
  ".git",
  "git~1",
  ".agents",
  ".claude",
  ".claude.json",
  ".cline",
  ".clinerules",
  ".codebuddy",
  ".codex",
  ".copilot",
  ".cursor",
  ".gemini",
  ".grok",
  ".hermes",
  ".kimi",
  ".kimi-code",
  ".mcp.json",
  ".openclaw",
  ".opencode",
  ".parley",
  ".pi",
  ".qwen",
  "opencode.json",
  "opencode.jsonc",
]);
const GUARDED_PAIRS = new Set([
  ".config/opencode",
  ".github/copilot",
  ".github/hooks",
  ".github/mcp.json",
  ".vscode/mcp.json",
]);

const SEPARATORS = sep === "/" ? /\// : /[\\/]/;

/** Whether `path` is `folder` or lies under it. Both are absolute. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Whether a relative path leads through git's or an agent's own files, however a file system might spell them. */
export function isGuarded(way: string): boolean {
  // Windows drops trailing dots and spaces, and reads what follows a colon as a stream of the same file.
  const names = way.split(/[\\/]/).map((name) => fold(name).replace(/:.*|[. ]+$/g, ""));
  return names.some((name, at) => GUARDED_NAMES.has(name) || GUARDED_PAIRS.has(`${name}/${names[at + 1]}`));
}

/** The words of a shell command that are paths through a folder of this name. It catches a slip, not a trick. */
export function pathsInCommand(command: string, folderName: string): string[] {
  if (!command.includes(folderName)) return [];
  const words = command.replace(/"?\$(HOME\b|\{HOME\})"?/g, "~").split(/[\s"'`;|&()<>=]+/);
  return [...new Set(words)].filter((word) => word.split(SEPARATORS).includes(folderName));
}

function follow(path: string, links: { left: number }): string {
  const parent = dirname(path);
  if (parent === path) return path;
  // The parent first, since the system applies ".." to where a link led, not to the link.
  const place = join(follow(parent, links), basename(path));
  const entry = lstatSync(place, { throwIfNoEntry: false });
  if (!entry) return place;
  if (!entry.isSymbolicLink()) return realpathSync.native(place);
  if (links.left-- === 0) throw Object.assign(new Error("Too many links"), { code: "ELOOP" });
  return follow(under(dirname(place), readlinkSync(place)), links);
}

/** Like `resolve`, but it leaves ".." for the system to apply. */
const under = (folder: string, path: string): string => (isAbsolute(path) ? path : folder + sep + path);

/** Where a path leads once links are followed, whether or not anything is there. Undefined if that cannot be told. */
export function realPath(folder: string, path: string): string | undefined {
  if (path.length > 4096) return undefined;
  try {
    return follow(under(folder, path), { left: MAX_LINKS });
  } catch (error) {
    if (codeOf(error)) return undefined;
    throw error;
  }
}

/**
 * Every place that an agent could mean by a path: some apply ".." before links and some after. Undefined if one of
 * them cannot be told, or if the agent may expand the path first, as it would a URL, `~`, a variable or braces.
 */
export function readingsOf(folder: string, path: string): string[] | undefined {
  if (/^\s|^~|^[$%]|^[a-z][\w+.-]+:\/|\{[^}]*(\.\.|\/)/i.test(path) || !path) return undefined;
  const goesUp = path.split(SEPARATORS).includes("..");
  const places = [realPath(folder, path), ...(goesUp ? [realPath(folder, resolve(folder, path))] : [])];
  return places.every((place) => place !== undefined) ? places : undefined;
}
