import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { fields, type Git, type RunOptions } from "./git.ts";

/** Ignored names that hold what a package manager or a compiler makes again. */
const REBUILT =
  /^(node_modules|dist|build|target|obj|coverage|\.?venv|__pycache__|\.(\w+_)?cache|\.(next|nuxt|svelte-kit|turbo|gradle|tox|DS_Store)|.*\.(egg-info|pyc|o|class|tsbuildinfo))$/;

/** The folders for which the index holds only a pointer to another repository. */
async function submodules(git: Git, index?: RunOptions): Promise<string[]> {
  const modes = await git.run(["ls-files", "--format=%(objectmode) %(path)", "-z"], index);
  return fields(modes).flatMap((line) => (line.startsWith("160000 ") ? line.slice(7) : []));
}

/** What the checkout holds that no merge takes, and that would be lost with its folder. */
export async function leftOut(git: Git, index?: RunOptions): Promise<string[]> {
  const status = ["status", "--porcelain", "-z", "--no-renames", "-unormal", "--ignored=matching"];
  const ignored = fields(await git.run([...status, "--ignore-submodules=all"], index))
    .flatMap((line) => (line.startsWith("!! ") ? line.slice(3) : []))
    .filter((path) => !REBUILT.test(basename(path)));
  const all = [...ignored, ...(await submodules(git, index)).map((path) => `${path}/`)];
  const isEmpty = (place: string): boolean => !existsSync(place) || !readdirSync(place).length;
  return all.filter((path) => !path.endsWith("/") || !isEmpty(join(git.folder, path)));
}
