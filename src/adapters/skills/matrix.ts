import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import * as v from "valibot";
import { ParleyError } from "../../errors.ts";
import { expandTilde } from "../../home.ts";
import type { Catalog } from "../catalog.ts";
import type { Context } from "../context.ts";
import type { Adapter } from "../definition.ts";
import { isRemote, locate } from "../locate.ts";
import type { MatrixView, SkillCell } from "../views.ts";
import type { Library } from "./library.ts";
import { inspect, link, unlink } from "./links.ts";
import { NAME, SKILL_FILE } from "./skill-file.ts";

export const CellInput = v.object({ pack: v.string(), skill: v.string(), adapter: v.string() });
type CellInput = v.InferOutput<typeof CellInput>;

const SHARED_STORE = "~/.agents/skills";

/** Skills × agents. The links on disk are the only record of which agent has which skill. */
export function createMatrix(context: Context, catalog: Catalog, library: Library) {
  /** Where an agent loads skills from. Links go into the first, so a folder of its own spares the shared store. */
  function foldersOf(adapter: Adapter): string[] {
    const { skillsDir, sharedSkills } = adapter.definition;
    const declared = isRemote(adapter) ? [] : [skillsDir, sharedSkills && SHARED_STORE];
    return declared.flatMap((folder) => (folder ? resolve(expandTilde(folder, context.env)) : []));
  }

  function cellOf([own = "", shared]: string[], pack: string, skill: string): SkillCell {
    const at = (folder: string): SkillCell => inspect(join(folder, skill), join(library.folderOf(pack), skill));
    const cell = at(own);
    return cell.state === "unlinked" && shared && at(shared).state === "linked" ? { ...cell, state: "shared" } : cell;
  }

  async function change(input: CellInput, apply: typeof link): Promise<SkillCell> {
    const { skill } = input;
    const adapter = catalog.get(input.adapter);
    const pack = await library.named(input.pack);
    const target = join(library.folderOf(pack), skill);
    if (!NAME.test(skill) || !existsSync(join(target, SKILL_FILE))) {
      throw new ParleyError("NOT_FOUND", `The pack ${pack} has no skill named "${skill.slice(0, 80)}".`);
    }
    const folders = foldersOf(adapter);
    const [folder] = folders;
    if (!folder) {
      const detail = `${adapter.id} has no skills folder on this machine. Declare one in Settings → Agents.`;
      throw new ParleyError("CONFLICT", detail);
    }
    await library.noteLinked(pack, folder);
    apply(join(folder, skill), target);
    context.emit("skills.changed", { pack });
    return cellOf(folders, pack, skill);
  }

  return {
    link: (input: CellInput): Promise<SkillCell> => change(input, link),
    unlink: (input: CellInput): Promise<SkillCell> => change(input, unlink),

    async get(name: string): Promise<MatrixView> {
      const pack = await library.get(name);
      const columns = catalog
        .all()
        .map((adapter) => ({ adapter, folders: foldersOf(adapter) }))
        .filter(({ adapter, folders }) => adapter.enabled && folders.length);
      const cellsOf = (skill: string): Record<string, SkillCell> =>
        Object.fromEntries(columns.map(({ adapter, folders }) => [adapter.id, cellOf(folders, pack.name, skill)]));
      return {
        ...pack,
        agents: columns.map(({ adapter, folders: [folder = ""] }) => ({
          id: adapter.id,
          name: adapter.definition.name,
          folder,
          launchable: !("reason" in locate(context, adapter)),
          custom: adapter.definition.source !== "built_in",
        })),
        skills: pack.skills.map((skill) => ({ ...skill, cells: cellsOf(skill.name) })),
      };
    },
  };
}
