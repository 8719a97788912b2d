import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { ParleyError } from "../errors.ts";
import { writeAtomic } from "../home.ts";
import { isRecord } from "../input.ts";
import type { Format } from "./config-formats.ts";

export type Change = "added" | "updated" | "unchanged";

const BOM = "\uFEFF";

/** The file that a path leads to, even through a link whose target does not exist yet. */
function targetOf(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  if (statSync(path, { throwIfNoEntry: false })) return realpathSync(path);
  return targetOf(resolve(realpathSync(dirname(path)), readlinkSync(path)));
}

function readExactly(path: string): string {
  const bytes = existsSync(path) ? readFileSync(path) : undefined;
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
  mkdirSync(dirname(path), { recursive: true });
  writeAtomic(path, text);
  if (!before) return;
  if (process.getuid?.() === 0) chownSync(path, before.uid, before.gid);
  chmodSync(path, before.mode);
}

/** Puts one server in a client's settings file. An entry of the same transport keeps the keys that a person added. */
export function putServer(
  file: string,
  format: Format,
  [section, name]: [string, string],
  entry: Record<string, unknown>,
): Change {
  const path = targetOf(file);
  const whole = readExactly(path);
  const mark = whole.startsWith(BOM) ? BOM : "";
  const text = whole.slice(mark.length);
  const settings = format.read(text, file) ?? {};
  const servers = isRecord(settings) ? (settings[section] ?? {}) : undefined;
  if (!isRecord(settings) || !isRecord(servers))
    throw new ParleyError("INVALID_ARGUMENT", `${file} must hold an object whose "${section}" lists servers by name.`);

  const old = servers[name];
  const kept = isRecord(old) && ("url" in entry ? "url" : "command") in old ? old : undefined;
  // A list of allowed tools that a person has narrowed stays narrow.
  const wanted: Record<string, unknown> = {
    ...kept,
    ...entry,
    ...(kept?.tools !== undefined && { tools: kept.tools }),
  };
  const changes = Object.entries(wanted).filter(([key, value]) => !Bun.deepEquals(kept?.[key], value));
  if (!changes.length) return "unchanged";
  const edited = kept
    ? changes.reduce((current, [key, value]) => format.set(current, [section, name, key], value), text)
    : format.set(text, [section, name], entry);

  const unusual = new ParleyError("CONFLICT", `${file} is laid out in a way that Parley cannot safely edit.`);
  let result: unknown;
  try {
    result = format.read(edited, file);
  } catch {
    throw unusual;
  }
  if (!Bun.deepEquals(result, { ...settings, [section]: { ...servers, [name]: wanted } })) throw unusual;
  replace(path, mark + edited);
  return old === undefined ? "added" : "updated";
}
