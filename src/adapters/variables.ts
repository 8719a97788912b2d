import * as v from "valibot";
import { envName, SETTING_NAMES, SETTINGS } from "../config.ts";
import type { Env } from "../home.ts";
import { invalid } from "./invalid.ts";

export type Variables = Record<string, string>;

/** Stands for a secret's value in replies. Sent back unchanged, it leaves the value alone. */
export const HIDDEN = "(hidden)";

const withoutNul = v.regex(/^[^\0]*$/, "must not hold a NUL character");

/** Text that can be handed to a program. Its messages never quote the value, which may be a key. */
export const Argument = v.pipe(v.string("must be text in quotes"), v.maxLength(65_536), withoutNul);
export const VariableName = v.pipe(v.string(), v.regex(/^[A-Za-z_][\w.-]*$/, "is not a variable's name"));

/** Like `v.record`, which would take a list too. */
export const namedValues = <Value extends v.GenericSchema>(name: v.GenericSchema<string>, value: Value) =>
  v.pipe(
    v.custom<Record<string, unknown>>((given) => !Array.isArray(given), "must be an object of names and values"),
    v.record(name, value, "must be an object of names and values"),
  );

export const VariablesInput = namedValues(VariableName, Argument);

export function hide(variables: Variables): Variables {
  return Object.fromEntries(Object.keys(variables).map((name) => [name, HIDDEN]));
}

/** Puts the stored values back where a client has returned the placeholder. */
export function reveal(given: Variables, stored: Variables | undefined, field: string): Variables {
  const entries = Object.entries(given).map(([name, value]) => {
    if (value !== HIDDEN) return [name, value];
    if (stored && Object.hasOwn(stored, name)) return [name, stored[name]];
    throw invalid(`${field}.${name}`, "no value is stored under this name. Give one");
  });
  return Object.fromEntries(entries);
}

/** Sets the values that `changes` names, and removes those that it gives as null. */
export function merge<Value>(before: Record<string, Value>, changes: Record<string, Value | null> = {}) {
  const kept = Object.entries({ ...before, ...changes }).filter(([, value]) => value !== null);
  return Object.fromEntries(kept) as Record<string, Value>;
}

const OWN_VARIABLES = new Set([
  "PARLEY_TOKEN",
  "BUN_BE_BUN",
  ...SETTING_NAMES.filter((name) => SETTINGS[name].secret).map((name) => envName(name)),
]);

/** The bus's environment, less Parley's secrets. */
export function inherited(env: Env): Variables {
  const kept = Object.entries(env).filter(
    ([name, value]) =>
      value !== undefined && !OWN_VARIABLES.has(name) && !/^(PARLEY|AGENTCHATBUS)_.*(TOKEN|SECRET)/.test(name),
  );
  // Windows spells it `Path`, and a copy of its environment is no longer blind to case.
  return Object.fromEntries(kept.map(([name, value]) => [name === "Path" ? "PATH" : name, value])) as Variables;
}
