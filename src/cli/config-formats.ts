import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { messageOf, ParleyError } from "../errors.ts";
import { isRecord } from "../input.ts";
import { readJsonc } from "../settings.ts";

/** Another program's settings file. An edit changes no byte outside the one value that it sets. */
export interface Format {
  read(text: string, place: string): unknown;
  /** Sets `path` to `value`. `path` names a server's entry, or one key in an entry that exists. */
  set(text: string, path: string[], value: unknown): string;
}

const lineEnding = (text: string): string => text.match(/\r\n|\n|\r/)?.[0] ?? "\n";
const splice = (text: string, from: number, to: number, put: string): string =>
  text.slice(0, from) + put + text.slice(to);

/** jsonc-parser's own `modify` lays out the lines around an edit afresh, and moves their comments to other keys. */
function setJson(text: string, path: string[], value: unknown): string {
  const eol = lineEnding(text);
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (!root) return setJson(`${text}${/[^\r\n]$/.test(text) ? eol : ""}{}${eol}`, path, value);
  const step = text.match(/^[ \t]+(?=")/m)?.[0] ?? "  ";
  const laidOut = (json: unknown, depth: number): string =>
    JSON.stringify(json, null, step).replaceAll("\n", eol + step.repeat(depth));

  const depth = path.findLastIndex((_, at) => findNodeAtLocation(root, path.slice(0, at + 1))) + 1;
  const { offset, length, children } = findNodeAtLocation(root, path.slice(0, depth)) as Node;
  if (depth === path.length) return splice(text, offset, offset + length, laidOut(value, depth));

  const nested = path.slice(depth + 1).reduceRight((inner, key) => ({ [key]: inner }), value);
  const member = `${eol}${step.repeat(depth + 1)}${JSON.stringify(path[depth])}: ${laidOut(nested, depth + 1)}`;
  // As the first member, since a comment after the last one would otherwise need a comma put in front of it.
  const opening = text.slice(offset).match(/^\{[ \t]*(\/\/[^\r\n]*)?/)?.[0] ?? "{";
  const at = offset + opening.length;
  const lineBreak = /[\r\n]/.test(text.charAt(at)) ? "" : eol + step.repeat(children?.length ? depth + 1 : depth);
  return splice(text, at, at, `${member}${children?.length ? "," : ""}${lineBreak}`);
}

function tomlOf(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(tomlOf).join(", ")}]`;
  return isRecord(value) ? `{ ${pairs(value).join(", ")} }` : JSON.stringify(value);
}

const pairs = (table: object): string[] => Object.entries(table).map(([key, value]) => `${key} = ${tomlOf(value)}`);

/** Handles tables under their own heading, with a value on each line, as Codex writes them. */
function setToml(text: string, [section, name, key]: string[], value: unknown): string {
  const eol = lineEnding(text);
  const heading = new RegExp(`^[ \\t]*\\[\\s*["']?${section}["']?\\s*\\.\\s*["']?${name}["']?\\s*\\].*`, "m").exec(
    text,
  );
  const lines = pairs(key ? { [key]: value } : (value as object))
    .map((line) => eol + line)
    .join("");
  if (!heading) {
    const gap = text ? (/[\r\n]$/.test(text) ? eol : eol + eol) : "";
    return `${text}${gap}[${section}.${name}]${lines}${eol}`;
  }
  const start = heading.index + heading[0].length;
  const end = start + text.slice(start).search(/^[ \t]*\[|(?![\s\S])/m);
  const replaced = new RegExp(`\\r?\\n[ \\t]*${key ?? "[\\w-]+"}[ \\t]*=.*`, "g");
  return splice(text, start, end, lines + text.slice(start, end).replace(replaced, ""));
}

function readToml(text: string, place: string): unknown {
  try {
    return Bun.TOML.parse(text);
  } catch (error) {
    throw new ParleyError("INVALID_ARGUMENT", `Not valid TOML: ${place}: ${messageOf(error)}.`);
  }
}

export const JSONC: Format = { read: readJsonc, set: setJson };
export const TOML: Format = { read: readToml, set: setToml };
