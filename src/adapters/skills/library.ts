import { existsSync, mkdirSync, renameSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { dirname, isAbsolute, join } from "node:path";
import { eq } from "drizzle-orm";
import * as v from "valibot";
import { ParleyError } from "../../errors.ts";
import { expandTilde } from "../../home.ts";
import { newId } from "../../ids.ts";
import { described, words } from "../../input.ts";
import { skillPacks } from "../../store/schema/adapters.ts";
import type { Context } from "../context.ts";
import { shownUrl } from "../download.ts";
import { invalid } from "../invalid.ts";
import { which } from "../locate.ts";
import { run } from "../run.ts";
import { inherited } from "../variables.ts";
import type { KeptView, PackView, SkillView } from "../views.ts";
import { holdsEdits, stamp } from "./edits.ts";
import { unlinkDangling } from "./links.ts";
import { NAME, readHeader, SKILL_FILE } from "./skill-file.ts";

export type Library = ReturnType<typeof createLibrary>;
type Row = typeof skillPacks.$inferSelect;

const PackName = v.pipe(v.string(), v.regex(NAME, "must be 1 to 64 letters, digits, -, _ and ."));

export const NewPack = v.object({
  source: described(v.pipe(words(4096), v.trim()), "A git URL, or the absolute path of a folder on the bus's machine."),
  name: v.optional(PackName),
});

const GIT_URL = /^((https?|ssh|git|file):\/\/|\w[\w.-]*@\w[\w.-]*:)/i;
const CLONE_MS = 10 * 60_000;

const isFolder = (path: string): boolean => existsSync(join(path, "/"));
const shown = (source: string): string => (/^https?:/i.test(source) ? shownUrl(source) : source);
const lastName = (source: string): string =>
  (
    shown(source)
      .split(/[\\/:]/)
      .findLast(Boolean) ?? ""
  )
    .replace(/^\.+|\.git$/g, "")
    .replace(/\s+/g, "-");

async function foldersIn(folder: string): Promise<string[]> {
  const names = isFolder(folder) ? await readdir(folder) : [];
  return names.filter((name) => NAME.test(name) && isFolder(join(folder, name))).sort();
}

/** The skills in the home: `skills/<pack>/<skill>/SKILL.md`. A pack is a copy, so it outlives its source. */
export function createLibrary({ home, store, env, emit, closing }: Context) {
  const busy = new Set<string>();
  const folderOf = (pack: string): string => join(home.skills, pack);
  const rowOf = (name: string): Row =>
    store.db.select().from(skillPacks).where(eq(skillPacks.name, name)).get() ?? { name, source: null, folders: [] };

  const save = (name: string, change: (row: Row) => Row): Promise<void> =>
    store.write(() => {
      const row = change(rowOf(name));
      store.db.insert(skillPacks).values(row).onConflictDoUpdate({ target: skillPacks.name, set: row }).run();
    });

  const find = async (name: string): Promise<string | undefined> =>
    (await foldersIn(home.skills)).find((each) => each.toLowerCase() === name.toLowerCase());

  async function named(given: string): Promise<string> {
    const name = await find(given);
    if (name) return name;
    throw new ParleyError("NOT_FOUND", `There is no pack of skills named "${given.slice(0, 80)}".`);
  }

  async function view(name: string): Promise<PackView> {
    const skills: SkillView[] = [];
    for (const skill of await foldersIn(folderOf(name))) {
      const file = join(folderOf(name), skill, SKILL_FILE);
      if (existsSync(file)) skills.push({ ...(await readHeader(file)), name: skill });
    }
    const { source } = rowOf(name);
    return { name, source: source && shown(source), skills };
  }

  async function clone(url: string, folder: string): Promise<void> {
    const variables = { ...inherited(env), GIT_TERMINAL_PROMPT: "0" };
    const git = which("git", variables);
    if (!git) throw new ParleyError("CONFLICT", "git is not on the bus's PATH. Install it, or add a folder instead.");
    const { username = "", password = "" } = URL.parse(url) ?? {};
    const secrets = [username, password];
    const options = { env: variables, cwd: home.skills, secrets, signal: closing, timeoutMs: CLONE_MS };
    const { ok, output } = await run([git, "clone", "--quiet", "--depth=1", "--", url, folder], options);
    if (!ok) throw new ParleyError("UPSTREAM_FAILED", `git could not clone ${shown(url)}:\n${output}`);
  }

  /** Where a pack goes when it is replaced or removed, if it holds work that is nowhere else. */
  async function placeToKeep(name: string): Promise<string | null> {
    if (!(await holdsEdits(folderOf(name)))) return null;
    const kept = join(home.skills, ".kept", `${name}-${newId()}`);
    mkdirSync(dirname(kept), { recursive: true });
    return kept;
  }

  /** Builds the pack beside the library and swaps it in, so that a failure leaves the old one whole. */
  async function fill(name: string, source: string): Promise<KeptView> {
    const isGit = GIT_URL.test(source);
    const local = expandTilde(source, env);
    if (!isGit && !(isAbsolute(local) && isFolder(local))) {
      throw invalid("source", `${source} is not a git URL, or the absolute path of a folder on the bus's machine`);
    }
    await mkdir(home.skills, { recursive: true });
    // With no other pack being changed, any draft is what a crash left.
    for (const left of await readdir(home.skills)) {
      if (left.startsWith(".draft-") && busy.size === 1) await rm(join(home.skills, left), { recursive: true });
    }
    const draft = await mkdtemp(join(home.skills, ".draft-"));
    try {
      const folder = isGit ? join(draft, "clone") : local;
      if (isGit) await clone(source, folder);
      const { gatherSkills } = await import("./gather.ts");
      await gatherSkills({ folder, name: lastName(source), trusted: !isGit }, join(draft, "new"));
      await stamp(join(draft, "new"));
      await save(name, (row) => ({ ...row, source }));
      const kept = await placeToKeep(name);
      if (existsSync(folderOf(name))) renameSync(folderOf(name), kept ?? join(draft, "old"));
      renameSync(join(draft, "new"), folderOf(name));
      return { kept };
    } finally {
      await rm(draft, { recursive: true, force: true });
    }
  }

  /** One change to a pack at a time. Links to skills that it took away go with them. */
  async function changing(name: string, work: () => Promise<KeptView>): Promise<KeptView> {
    const key = name.toLowerCase();
    if (busy.has(key)) throw new ParleyError("CONFLICT", `The pack ${name} is being changed. Try again in a moment.`);
    busy.add(key);
    try {
      const { folders } = rowOf(name);
      const outcome = await work();
      for (const folder of folders) unlinkDangling(folder, folderOf(name));
      emit("skills.changed", { pack: name });
      return outcome;
    } finally {
      busy.delete(key);
    }
  }

  return {
    folderOf,
    named,
    list: async (): Promise<PackView[]> => Promise.all((await foldersIn(home.skills)).map(view)),
    get: async (name: string): Promise<PackView> => view(await named(name)),
    noteLinked: (name: string, folder: string): Promise<void> =>
      save(name, (row) => ({ ...row, folders: [...new Set([...row.folders, folder])] })),

    async add(input: v.InferOutput<typeof NewPack>): Promise<PackView> {
      const name = input.name ?? lastName(input.source);
      if (!NAME.test(name)) throw invalid("name", "is required, since the source does not end in one that will do");
      await changing(name, async () => {
        const detail = `name: there is a pack named ${name} already. Update it, or give this one another name.`;
        if (await find(name)) throw new ParleyError("CONFLICT", detail, { field: "name" });
        return fill(name, input.source);
      });
      return view(name);
    },

    /** Copies the pack from its source again. */
    async update(given: string): Promise<PackView & KeptView> {
      const { name, source } = rowOf(await named(given));
      if (!source) throw new ParleyError("CONFLICT", `${name} was put in the library by hand, and has no source.`);
      return { ...(await changing(name, () => fill(name, source))), ...(await view(name)) };
    },

    async remove(given: string): Promise<KeptView> {
      const name = await named(given);
      return changing(name, async () => {
        const kept = await placeToKeep(name);
        if (kept) renameSync(folderOf(name), kept);
        else await rm(folderOf(name), { recursive: true, force: true });
        await store.write(() => store.db.delete(skillPacks).where(eq(skillPacks.name, name)).run());
        return { kept };
      });
    },
  };
}
