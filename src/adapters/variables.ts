import * as v from "valibot";
import { envName, SETTING_NAMES, SETTINGS } from "../config.ts";
import { ParleyError } from "../errors.ts";
import type { Env } from "../home.ts";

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
    throw new ParleyError("INVALID_ARGUMENT", `${field}.${name}: no value is stored under this name. Give one.`, {
      field: `${field}.${name}`,
    });
  });
  return Object.fromEntries(entries);
}

/** Masking a switch such as `1` or `true` would garble a program's output and hide nothing. */
export const isWorthMasking = (value: string): boolean => value.length > 3 && !/^(true|false)$/i.test(value);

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
