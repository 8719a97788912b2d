import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import type { AdapterView } from "../adapters/views.ts";
import { messageOf, ParleyError } from "../errors.ts";
import type { Env } from "../home.ts";

export interface DefinitionFlags {
  distribution?: string;
  npx?: string;
  uvx?: string;
  name?: string;
  label?: string;
  via?: string;
  icon?: string;
  probe?: string;
  remote?: boolean;
  sharedSkills?: boolean;
  skillsDir?: string;
}

const invalid = (detail: string): ParleyError => new ParleyError("INVALID_ARGUMENT", detail);

export function withDefinitionFlags(command: Command): Command {
  return command
    .argument("[command...]", "After --: a program that is already there, or the arguments for --npx or --uvx.")
    .option("--distribution <json|file>", "A distribution or a registry entry: JSON, a file, or - for standard input.")
    .option("--npx <package>", "An npm package.")
    .option("--uvx <package>", "A Python package.")
    .option("--name <name>", "Display name.")
    .option("--label <version>", "Version label.")
    .option("--via <channel>", "Launch via binary, npx, uvx or command.")
    .option("--icon <file|url>", "An image under 256 KB.")
    .option("--probe <command>", "A command that prints the installed version.")
    .option("--remote", "It runs on another machine.")
    .option("--no-remote", "It runs on this machine.")
    .option("--shared-skills", "It reads ~/.agents/skills.")
    .option("--no-shared-skills", "It does not.")
    .option("--skills-dir <folder>", "The folder that it loads skills from.");
}

function read(path: string): Buffer {
  try {
    return readFileSync(path === "-" ? 0 : path);
  } catch (error) {
    throw invalid(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

type Distribution = AdapterView["distribution"];

/** What the flags do not mention, such as a channel's `env`, stays as it was `before`. */
function distributionOf({ distribution, npx, uvx }: DefinitionFlags, words: string[], before: Distribution): unknown {
  if ([distribution, npx, uvx].filter(Boolean).length > 1 || (distribution && words.length)) {
    throw invalid("Give only one of --distribution, --npx, --uvx and a command.");
  }
  if (distribution) return distribution.includes("{") ? distribution : new TextDecoder().decode(read(distribution));
  if (npx || uvx) {
    const channel = npx ? "npx" : "uvx";
    return { [channel]: { ...before[channel], package: npx ?? uvx, ...(words.length && { args: words }) } };
  }
  const [cmd, ...args] = words;
  // The bus does not share this terminal's folder.
  const absolute = (word: string): string => (/^\.\.?[\\/]/.test(word) && cmd !== "ssh" ? resolve(word) : word);
  return cmd && { command: { ...before.command, cmd: absolute(cmd), args: args.map(absolute) } };
}

/** The body of an add or an edit. */
export function definitionOf(
  flags: DefinitionFlags,
  words: string[],
  before: Distribution = {},
): { distribution: unknown } & Record<string, unknown> {
  const { icon } = flags;
  return {
    distribution: distributionOf(flags, words, before),
    name: flags.name,
    version: flags.label,
    channel: flags.via,
    icon: !icon || /^(https?|data):/.test(icon) ? icon : `data:;base64,${read(icon).toString("base64")}`,
    version_probe: flags.probe,
    remote: flags.remote,
    shared_skills: flags.sharedSkills,
    skills_dir: flags.skillsDir,
  };
}

/** Reads `NAME=value` words. A bare `NAME` takes its value from `env`, which keeps a key out of the shell's history. */
export function changesOf(pairs: string[] = [], unset: string[] = [], env: Env = {}): Record<string, string | null> {
  const set = pairs.map((pair) => {
    const [name = "", value = env[name]] = pair.split(/=(.*)/s);
    if (value === undefined) throw invalid(`${name} has no value. Write ${name}=<value>.`);
    return [name, value];
  });
  return Object.fromEntries([...unset.map((name) => [name, null]), ...set]);
}
