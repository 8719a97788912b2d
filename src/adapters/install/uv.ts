import { readdir, rm } from "node:fs/promises";
import { join, parse } from "node:path";
import { ParleyError } from "../../errors.ts";
import type { PackagePlan } from "../distribution.ts";
import { which } from "../locate.ts";
import { runOrThrow } from "../run.ts";
import type { Variables } from "../variables.ts";
import { type Fetched, type Job, noSuchProgram, toolOptions } from "./job.ts";

export const UV_MISSING =
  "This agent is a Python package, which needs uv. Get it with `brew install uv`, `pipx install uv` or `winget install astral-sh.uv`, or from https://docs.astral.sh/uv/, and try again.";

/** Its own installer puts uv in a folder that a running bus may not have on PATH yet. */
export const findUv = (env: Variables): string | undefined => which("uv", env) ?? which("~/.local/bin/uv", env);

const normal = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "_");

async function versionOf(name: string, folder: string): Promise<string | undefined> {
  const glob = new Bun.Glob("**/site-packages/*.dist-info");
  for await (const path of glob.scan({ cwd: folder, onlyFiles: false })) {
    const [project = "", version] = parse(path).name.split("-");
    if (normal(project) === normal(name)) return version;
  }
  return undefined;
}

export async function installWithUv(plan: PackagePlan, job: Job): Promise<Fetched> {
  const uv = findUv(job.env);
  if (!uv) throw new ParleyError("CONFLICT", UV_MISSING);
  const inside = (name: string): string => join(job.folder, name);
  await runOrThrow(
    `Could not install ${plan.origin} with uv`,
    [uv, "tool", "install", plan.origin],
    toolOptions(job, {
      UV_TOOL_DIR: inside("tools"),
      UV_TOOL_BIN_DIR: inside("bin"),
      UV_CACHE_DIR: inside(".cache"),
      UV_PYTHON_INSTALL_DIR: inside("python"),
    }),
  );
  await rm(inside(".cache"), { recursive: true, force: true });

  const programs = await readdir(inside("bin"));
  const named = programs.find((file) => normal(file.replace(/\.exe$/, "")) === normal(plan.cmd));
  const program = named ?? (!plan.namesCmd && programs.length === 1 ? programs[0] : undefined);
  if (!program) throw noSuchProgram(plan, programs);
  return { program: join("bin", program), version: await versionOf(plan.name, inside("tools")) };
}
