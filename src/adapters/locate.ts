import { existsSync } from "node:fs";
import { isAbsolute, join, posix } from "node:path";
import { expandTilde } from "../home.ts";
import type { Installed } from "../store/schema/adapters.ts";
import type { Context } from "./context.ts";
import type { Adapter } from "./definition.ts";
import { environmentsOf, type Plan, planOf } from "./distribution.ts";
import { inherited, type Variables } from "./variables.ts";

/** The program that an adapter would run. */
export interface Located {
  program: string;
  args: string[];
  env: Variables;
  managed?: Installed;
}

/** Splits a command as a person writes it: at spaces, except inside quotes. Backslashes stay, for Windows paths. */
export function splitCommand(line: string): string[] {
  return (line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** Finds a program by name or by absolute path. A relative path would depend on the folder that the bus started in. */
export function which(name: string, env: Variables): string | undefined {
  const path = expandTilde(name, env);
  if (/[\\/]/.test(path) && !isAbsolute(path)) return undefined;
  const found = Bun.which(path, { PATH: env.PATH ?? "" });
  return found && isAbsolute(found) ? found : undefined;
}

export function environmentOf({ env }: Context, adapter: Adapter, plan?: Plan): Variables {
  return { ...inherited(env), ...plan?.env, ...adapter.env };
}

/** The values that the operator has given. Those of a built-in or from the registry are public. */
export function secretsOf({ env, definition }: Adapter): string[] {
  const typed = definition.source === "manual" ? environmentsOf(definition.distribution).values() : [];
  return [env, ...typed].flatMap(Object.values);
}

export function isRemote({ definition: { channel, remote, distribution } }: Adapter): boolean {
  return channel === "command" && (remote ?? /(^|[\\/])ssh(\.exe)?$/i.test(distribution.command?.cmd ?? ""));
}

/** A built-in that is only found on PATH can still be had from the registry. */
export function isInstallable({ definition: { distribution, channel, registryId } }: Adapter): boolean {
  return channel === "command" ? registryId !== undefined : !("reason" in planOf(distribution, channel));
}

function whyMissing(adapter: Adapter, plan: Plan): string {
  if (isInstallable(adapter)) {
    return `it is not installed. Run \`parley agents install ${adapter.id}\`, or press Install in Settings → Agents`;
  }
  return /[\\/]/.test(plan.cmd)
    ? `${plan.cmd} is not the absolute path of a program that can be run. Correct the path or make the file executable`
    : `${plan.cmd} is not on the bus's PATH. Install it, or set PATH among the agent's variables`;
}

/** Looks at the configured command, then Parley's own copy, then the system's. It starts no process. */
export function locate(context: Context, adapter: Adapter): Located | { reason: string } {
  const { definition, installed, system } = adapter;
  const plan = planOf(definition.distribution, definition.channel);
  if ("reason" in plan) return plan;
  const env = environmentOf(context, adapter, plan);
  const { args } = plan;

  const configured = definition.commandSetting && context.config[definition.commandSetting];
  if (configured) {
    const [name = "", ...more] = which(configured, env) ? [configured] : splitCommand(configured);
    const program = which(name, env);
    if (program) return { program, env, args: [...more, ...args.filter((arg) => !more.includes(arg))] };
    return {
      reason: `the setting ${definition.commandSetting} names ${name}, which was not found. Correct or clear it`,
    };
  }

  if (installed && (installed.channel === definition.channel || definition.source === "built_in")) {
    const program = join(context.home.adapters, adapter.id, installed.folder, installed.program);
    if (existsSync(program)) return { program, args, env, managed: installed };
  }

  const names = [plan.channel === "binary" ? posix.basename(plan.cmd) : plan.cmd, ...(definition.otherCommands ?? [])];
  // A global npm package may call its program anything; the last preflight asked npm.
  if (system?.program && plan.channel === "npx") names.push(system.program);
  const program = names.map((name) => which(name, env)).find(Boolean);
  return program ? { program, args, env } : { reason: whyMissing(adapter, plan) };
}
