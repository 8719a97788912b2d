import { createScanner, findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { messageOf, ParleyError } from "../errors.ts";
import { isRecord } from "../input.ts";
import { readJsonc } from "../settings.ts";

/** Another program's settings file. An edit changes no byte outside the one value that it sets. */
export interface Format {
  read(text: string, place: string): unknown;
  /** Sets `path` to `value`. `path` names a server's entry, or one key in an entry that exists. */
  set(text: string, path: string[], value: unknown): string;
  /** Takes one key out of an entry. */
  remove(text: string, path: string[]): string;
}

const lineEnding = (text: string): string => text.match(/\r\n|\n|\r/)?.[0] ?? "\n";
const splice = (text: string, from: number, to: number, put: string): string =>
  text.slice(0, from) + put + text.slice(to);

/** Takes out a part, and its line if nothing else is on it. */
function cut(text: string, from: number, to: number): string {
  const lead = text.slice(0, from).search(/\r?\n[ \t]*$/);
  return splice(text, lead >= 0 && /^[ \t]*(\r?\n|$)/.test(text.slice(to)) ? lead : from, to, "");
}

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

function removeJson(text: string, path: string[]): string {
  const member = findNodeAtLocation(parseTree(text, [], { allowTrailingComma: true }) as Node, path)?.parent as Node;
  const scanner = createScanner(text, true);
  function commaAfter({ offset, length }: Node): number | undefined {
    scanner.setPosition(offset + length);
    scanner.scan();
    return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
  }
  const without = (rest: string): string => cut(rest, member.offset, member.offset + member.length);
  const own = commaAfter(member);
  if (own !== undefined) return without(splice(text, own, own + 1, ""));
  const previous = member.parent?.children?.at(-2);
  const comma = previous && commaAfter(previous);
  return comma ? splice(without(text), comma, comma + 1, "") : without(text);
}

function tomlOf(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(tomlOf).join(", ")}]`;
  return isRecord(value) ? `{ ${pairs(value).join(", ")} }` : JSON.stringify(value);
}

const pairs = (table: object): string[] => Object.entries(table).map(([key, value]) => `${key} = ${tomlOf(value)}`);

const tomlKey = (key = ""): string => `["']?${RegExp.escape(key)}["']?`;

/** Where a server's heading ends. Only a table under its own heading is edited, which is how Codex writes one. */
function findHeading(text: string, [section, name]: string[]): number | undefined {
  const heading = text.match(new RegExp(`^[ \\t]*\\[\\s*${tomlKey(section)}\\s*\\.\\s*${tomlKey(name)}\\s*\\].*`, "m"));
  return heading?.index === undefined ? undefined : heading.index + heading[0].length;
}

function isToml(text: string): boolean {
  try {
    return Boolean(Bun.TOML.parse(text));
  } catch {
    return false;
  }
}

/** Where a key and its value start and end. The value may take several lines, and hold a `#` in quotes. */
function findPair(text: string, path: string[]): [number, number] | undefined {
  const start = findHeading(text, path) ?? text.length;
  const table = text.slice(start).split(/^[ \t]*\[/m, 1)[0] ?? "";
  const from = table.search(new RegExp(`(?<=^[ \\t]*)${tomlKey(path[2])}[ \\t]*=`, "m"));
  if (from < 0) return undefined;
  const rest = table.slice(from);
  const end = rest.matchAll(/[ \t]*(#|$)/gm).find(({ index }) => isToml(rest.slice(0, index)));
  return end && [start + from, start + from + end.index];
}

function setToml(text: string, path: string[], value: unknown): string {
  const [section, name, key] = path;
  const eol = lineEnding(text);
  const lines = pairs(key ? { [key]: value } : (value as object)).join(eol);
  const pair = findPair(text, path);
  if (pair) return splice(text, ...pair, lines);
  const start = findHeading(text, path);
  if (start !== undefined) return splice(text, start, start, eol + lines);
  const gap = text ? (/[\r\n]$/.test(text) ? eol : eol + eol) : "";
  return `${text}${gap}[${section}.${name}]${eol}${lines}${eol}`;
}

function removeToml(text: string, path: string[]): string {
  const pair = findPair(text, path);
  return pair ? cut(text, ...pair) : text;
}

function readToml(text: string, place: string): unknown {
  try {
    return Bun.TOML.parse(text);
  } catch (error) {
    throw new ParleyError("INVALID_ARGUMENT", `Not valid TOML: ${place}: ${messageOf(error)}.`);
  }
}

export const JSONC: Format = { read: readJsonc, set: setJson, remove: removeJson };
export const TOML: Format = { read: readToml, set: setToml, remove: removeToml };
