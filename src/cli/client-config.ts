import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { ParleyError } from "../errors.ts";
import { writeAtomic } from "../home.ts";
import { isRecord } from "../input.ts";
import type { Format } from "./config-formats.ts";
import { type Entry, mergeEntry } from "./mcp-clients.ts";

export interface Outcome {
  change: "added" | "updated" | "unchanged";
  /** Keys of the old entry that belonged to another transport or another machine. */
  removed: string[];
}

const BOM = "\uFEFF";

/** The file that a path leads to, even through a link whose target does not exist yet. */
function targetOf(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  if (statSync(path, { throwIfNoEntry: false })) return realpathSync(path);
  return targetOf(resolve(realpathSync(dirname(path)), readlinkSync(path)));
}

function readExactly(path: string): string {
  const found = statSync(path, { throwIfNoEntry: false });
  if (found?.isFile() === false) throw new ParleyError("INVALID_ARGUMENT", `${path} is not a file.`);
  const bytes = found && readFileSync(path);
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new ParleyError("INVALID_ARGUMENT", `${path} is not UTF-8 text; save it as UTF-8.`);
  }
}

function replace(path: string, text: string): void {
  const before = statSync(path, { throwIfNoEntry: false });
  // Renaming over a file would get round its being read-only.
  if (before) accessSync(path, constants.W_OK);
  // And it would part the file from its other names.
  if (before && before.nlink > 1) return void writeFileSync(path, text, { flush: true });
  mkdirSync(dirname(path), { recursive: true });
  writeAtomic(path, text);
  if (!before) return;
  if (process.getuid?.() === 0) chownSync(path, before.uid, before.gid);
  chmodSync(path, before.mode);
}

/** Puts one server in a client's settings file. */
export function putServer(file: string, format: Format, [section, name]: [string, string], entry: Entry): Outcome {
  const path = targetOf(file);
  const whole = readExactly(path);
  const mark = whole.startsWith(BOM) ? BOM : "";
  const text = whole.slice(mark.length);
  const settings = format.read(text, file) ?? {};
  const servers = isRecord(settings) ? (settings[section] ?? {}) : undefined;
  if (!isRecord(settings) || !isRecord(servers))
    throw new ParleyError("INVALID_ARGUMENT", `${file} must hold an object whose "${section}" lists servers by name.`);

  const old = servers[name];
  const kept = isRecord(old) ? old : undefined;
  const wanted = mergeEntry(kept ?? {}, entry);
  const removed = Object.keys(kept ?? {}).filter((key) => !(key in wanted));
  const changes = Object.entries(wanted).filter(([key, value]) => !Bun.deepEquals(kept?.[key], value));
  if (!changes.length && !removed.length) return { change: "unchanged", removed };
  let edited = kept ? text : format.set(text, [section, name], entry);
  for (const [key, value] of kept ? changes : []) edited = format.set(edited, [section, name, key], value);
  for (const key of removed) edited = format.remove(edited, [section, name, key]);

  const unusual = new ParleyError("CONFLICT", `${file} is laid out in a way that Parley cannot safely edit.`);
  let result: unknown;
  try {
    result = format.read(edited, file);
  } catch {
    throw unusual;
  }
  if (!Bun.deepEquals(result, { ...settings, [section]: { ...servers, [name]: wanted } })) throw unusual;
  replace(path, mark + edited);
  return { change: old === undefined ? "added" : "updated", removed };
}
