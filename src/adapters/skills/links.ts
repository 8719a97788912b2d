import { existsSync, lstatSync, mkdirSync, readdirSync, readlinkSync, symlinkSync, unlinkSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { codeOf, messageOf, ParleyError } from "../../errors.ts";
import type { SkillCell } from "../views.ts";

/** Where a link leads, in one step. Undefined for anything else. */
function targetOf(path: string): string | undefined {
  return lstatSync(path).isSymbolicLink() ? resolve(dirname(path), readlinkSync(path)) : undefined;
}

/** What is at `path`, for the skill whose folder is `skill`. A link is ours only if it leads to exactly that folder. */
export function inspect(path: string, skill: string): SkillCell {
  const blocked = (what: string): SkillCell => ({
    state: "blocked",
    path,
    detail: `${what} is in the way at ${path}.`,
  });
  try {
    const found = lstatSync(path, { throwIfNoEntry: false });
    if (!found) return { state: "unlinked", path };
    const target = targetOf(path);
    if (!target) return blocked(found.isDirectory() ? "A folder that is not Parley's" : "A file");
    if (target === skill) return { state: "linked", path };
    const library = dirname(dirname(skill));
    const isOfLibrary = dirname(dirname(target)) === library;
    return blocked(isOfLibrary ? `The skill ${relative(library, target)} of another pack` : `A link to ${target}`);
  } catch (error) {
    return { state: "blocked", path, detail: `${path} cannot be reached (${codeOf(error)}).` };
  }
}

function refuseIfBlocked({ state, detail }: SkillCell): void {
  if (state === "blocked") throw new ParleyError("CONFLICT", `${detail} Parley leaves it alone.`);
}

export function link(path: string, skill: string): void {
  const cell = inspect(path, skill);
  refuseIfBlocked(cell);
  if (cell.state === "linked") return;
  try {
    mkdirSync(dirname(path), { recursive: true });
    // A junction needs no privilege on Windows. Elsewhere the type is ignored.
    symlinkSync(skill, path, "junction");
  } catch (error) {
    throw new ParleyError("CONFLICT", `Could not make a link at ${path}: ${messageOf(error)}.`);
  }
}

export function unlink(path: string, skill: string): void {
  const cell = inspect(path, skill);
  refuseIfBlocked(cell);
  if (cell.state === "linked") unlinkSync(path);
}

/** Removes the links in an agent's folder that lead to skills which a pack no longer has. */
export function unlinkDangling(folder: string, pack: string): void {
  for (const name of existsSync(join(folder, "/")) ? readdirSync(folder) : []) {
    const skill = join(pack, name);
    if (targetOf(join(folder, name)) === skill && !existsSync(skill)) unlinkSync(join(folder, name));
  }
}
