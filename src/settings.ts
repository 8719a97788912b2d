import { existsSync } from "node:fs";
import { applyEdits, modify, type ParseError, parse as parseJsonc, printParseErrorCode } from "jsonc-parser";
import { type Config, envName, flagName, SETTING_NAMES, SETTINGS, type SettingName } from "./config.ts";
import { ParleyError } from "./errors.ts";
import { type Env, type Home, readText, writeAtomic } from "./home.ts";
import { isRecord, parse } from "./input.ts";

export type Flags = Partial<Record<SettingName, unknown>>;
export type SettingSource = "flag" | "environment" | "file" | "default";
export type Settings = ReturnType<typeof loadSettings>;

interface Given {
  value: unknown;
  source: SettingSource;
  /** Where the value came from, as the user would look for it. */
  place: string;
}

const plain = (key: string): string => key.replace(/[-_\s]/g, "").toLowerCase();

function nameOf(key: string, place: string): SettingName {
  const name = SETTING_NAMES.find((each) => plain(each) === plain(key));
  if (name) return name;
  throw new ParleyError(
    "INVALID_ARGUMENT",
    `Unknown setting "${key}" in ${place}. Settings are: ${SETTING_NAMES.join(", ")}.`,
  );
}

function check(name: SettingName, value: unknown, place: string): unknown {
  const { schema, allowed, secret } = SETTINGS[name];
  try {
    return parse(schema, typeof value === "string" ? value.trim() : value);
  } catch {
    const shown = secret ? "" : `, not ${JSON.stringify(value)}`;
    throw new ParleyError("INVALID_ARGUMENT", `Setting ${name} (from ${place}) must be ${allowed}${shown}.`, {
      field: name,
    });
  }
}

/** Parses JSON with comments and trailing commas. An empty text gives undefined; an error names its line. */
export function readJsonc(text: string, place: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parseJsonc(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value;
  const line = text.slice(0, first.offset).split("\n").length;
  const hint = text.includes("\0") ? "; save it as UTF-8" : "";
  throw new ParleyError(
    "INVALID_ARGUMENT",
    `Not valid JSON: ${place}, line ${line}: ${printParseErrorCode(first.error)}${hint}.`,
  );
}

function readFile(path: string): { text: string; keys: Map<SettingName, string>; values: Record<string, unknown> } {
  const text = existsSync(path) ? readText(path) : "";
  const values = readJsonc(text, path) ?? {};
  if (!isRecord(values))
    throw new ParleyError("INVALID_ARGUMENT", `${path} must hold one object, such as { "port": 39765 }.`);
  return { text, values, keys: new Map(Object.keys(values).map((key) => [nameOf(key, path), key])) };
}

/** Reads each setting from a flag, else the environment, else `config.jsonc`, else its default. */
export function loadSettings(home: Home, env: Env, flags: Flags = {}) {
  const file = readFile(home.config);

  function find(name: SettingName): Given {
    if (flags[name] !== undefined) return { value: flags[name], source: "flag", place: flagName(name) };
    const variables = [envName(name), ...(SETTINGS[name].shared ? [envName(name, "AGENTCHATBUS")] : [])];
    const variable = variables.find((each) => env[each]);
    if (variable) return { value: env[variable], source: "environment", place: variable };
    const key = file.keys.get(name);
    if (key) return { value: file.values[key], source: "file", place: home.config };
    return { value: SETTINGS[name].fallback, source: "default", place: "the default" };
  }

  const given = new Map(SETTING_NAMES.map((name) => [name, find(name)]));
  const config = Object.fromEntries(
    [...given].map(([name, { value, place }]) => [name, check(name, value, place)]),
  ) as Config;
  const listeners = new Set<(changed: SettingName[]) => void>();

  function editable(key: string, value: unknown): [SettingName, unknown][] {
    const name = nameOf(key, "the request");
    const checked = check(name, value, "the request");
    const { source, place } = given.get(name) as Given;
    if (source !== "flag" && source !== "environment") return [[name, checked]];
    if (checked === config[name]) return [];
    throw new ParleyError("CONFLICT", `Setting ${name} is fixed by ${place}. Change it there and restart.`, {
      field: name,
    });
  }

  return {
    config,
    sourceOf: (name: SettingName): SettingSource => (given.get(name) as Given).source,
    onChange: (listener: (changed: SettingName[]) => void): void => void listeners.add(listener),

    /** Stores all the changes in the file, keeping its comments, or none. Returns the settings that await a restart. */
    update(changes: Record<string, unknown>): SettingName[] {
      const edits = Object.entries(changes).flatMap(([key, value]) => editable(key, value));
      const { text, keys } = readFile(home.config);
      const format = { formattingOptions: { insertSpaces: true, tabSize: 2 } };
      const edited = edits.reduce(
        (current, [name, value]) => applyEdits(current, modify(current, [keys.get(name) ?? name], value, format)),
        text,
      );
      if (edits.length) writeAtomic(home.config, edited);
      const changed = edits.filter(([name, value]) => value !== config[name]);
      for (const [name, value] of edits) given.set(name, { value, source: "file", place: home.config });
      const live = changed.filter(([name]) => !SETTINGS[name].restart);
      Object.assign(config, Object.fromEntries(live));
      if (live.length) for (const listener of listeners) listener(live.map(([name]) => name));
      return changed.map(([name]) => name).filter((name) => SETTINGS[name].restart);
    },
  };
}
