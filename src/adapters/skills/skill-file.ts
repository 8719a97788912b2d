import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { isRecord } from "../../input.ts";

export const SKILL_FILE = "SKILL.md";

/** A skill's or a pack's name, which is also its folder's. */
export const NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,63}$/u;

const HEAD_BYTES = 32 * 1024;

export interface SkillHeader {
  name?: string;
  description: string;
  problem: string | null;
}

/** The path of a folder's SKILL.md, in whatever letter case it has. */
export async function skillFileIn(folder: string): Promise<string | undefined> {
  const names = (await readdir(folder)).filter((name) => name.toLowerCase() === SKILL_FILE.toLowerCase());
  const name = names.includes(SKILL_FILE) ? SKILL_FILE : names[0];
  return name && join(folder, name);
}

/** Reads the YAML block at the top of a SKILL.md. */
export async function readHeader(path: string): Promise<SkillHeader> {
  const text = new TextDecoder().decode(await Bun.file(path).slice(0, HEAD_BYTES).bytes());
  const faulty = (problem: string): SkillHeader => ({ description: "", problem });
  if (text.includes("\0")) return faulty("SKILL.md is not saved as UTF-8.");
  const block = text.replace(/\r\n?/g, "\n").match(/^\s*---[ \t]*\n(.*?)\n---[ \t]*(\n|$)/s)?.[1];
  if (!block) return faulty("SKILL.md does not start with a name and a description between two --- lines.");
  let header: unknown;
  try {
    header = Bun.YAML.parse(block);
  } catch {
    return faulty("The top of SKILL.md is not valid YAML. Look for a colon outside quotes, or a no-break space.");
  }
  const fields = new Map(
    Object.entries(isRecord(header) ? header : {}).map(([key, value]) => [key.toLowerCase(), value]),
  );
  const [name = "", description = ""] = ["name", "description"].map((key) => {
    const value = fields.get(key);
    return typeof value === "string" ? value.trim() : "";
  });
  return {
    name: NAME.test(name) ? name : undefined,
    description,
    problem: description ? null : "SKILL.md has no description, by which an agent knows when to use it.",
  };
}
