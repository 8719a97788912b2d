import { chmod, rm } from "node:fs/promises";
import { join, posix } from "node:path";
import * as v from "valibot";
import { ParleyError } from "../../errors.ts";
import { type PackagePlan, pathInside } from "../distribution.ts";
import { runOrThrow } from "../run.ts";
import { type Fetched, type Job, noSuchProgram, toolOptions } from "./job.ts";

export const Manifest = v.object({
  version: v.optional(v.string()),
  bin: v.fallback(v.union([v.string(), v.record(v.string(), v.string())]), {}),
  engines: v.fallback(v.object({ node: v.string() }), { node: "*" }),
});
type Manifest = v.InferOutput<typeof Manifest>;

function binsOf({ bin }: Manifest, name: string): Map<string, string> {
  return new Map(Object.entries(typeof bin === "string" ? { [posix.basename(name)]: bin } : bin));
}

/** The file, within its package, of the program that a plan means: the one it names, or the only one. */
export function binOf(manifest: Manifest, { name, cmd, namesCmd }: PackagePlan): string | undefined {
  const bins = binsOf(manifest, name);
  const files = [...new Set(bins.values())];
  const file = bins.get(cmd) ?? (!namesCmd && files.length === 1 ? files[0] : undefined);
  return file && pathInside(file);
}

/**
 * Bun only warns when an optional package fails to arrive, and that is where most agents keep their program. One that
 * the registry does not list for this user is meant to be done without.
 */
const NOT_FETCHED =
  /^(warn|error): (GET \S+( - (5..|408|429)|\.tgz - \d+)|.* (downloading|extracting) (tarball|package))/;

/** Installs with the package manager inside Parley's executable, which needs no Node and obeys the user's .npmrc. */
export async function installFromNpm(plan: PackagePlan, job: Job): Promise<Fetched> {
  const cache = join(job.folder, ".cache");
  await Bun.write(join(job.folder, "package.json"), '{"private": true}\n');
  const failure = `Could not install ${plan.origin} from npm`;
  const options = toolOptions(job, { BUN_BE_BUN: "1", BUN_INSTALL_CACHE_DIR: cache });
  let missed: string | undefined;
  function onLine(line: string): void {
    if (NOT_FETCHED.test(line)) missed ??= line;
    options.onLine?.(line);
  }
  await runOrThrow(
    failure,
    // As under npx, install scripts run: several agents fetch their real program in one.
    [process.execPath, "add", "--no-env-file", "--exact", "--trust", "--linker=hoisted", plan.origin],
    { ...options, onLine },
  );
  if (missed)
    throw new ParleyError("UPSTREAM_FAILED", `${failure}, as a part of it did not arrive. Try again.\n${missed}`);
  await rm(cache, { recursive: true, force: true });

  const root = join("node_modules", plan.name);
  const manifest = v.parse(Manifest, await Bun.file(join(job.folder, root, "package.json")).json());
  const bin = binOf(manifest, plan);
  if (!bin) throw noSuchProgram(plan, [...binsOf(manifest, plan.name).keys()]);
  const program = join(root, bin);
  const file = Bun.file(join(job.folder, program));
  if (!(await file.exists())) throw new ParleyError("UPSTREAM_FAILED", `${plan.origin} lacks its program, ${program}.`);
  await chmod(join(job.folder, program), 0o755);
  const interpreter = (await file.slice(0, 200).text()).match(/^#!.*/)?.[0];
  const isScript = interpreter ? /\b(node|bun)\b/.test(interpreter) : /\.[cm]?js$/.test(program);
  return { program, version: manifest.version, nodeRange: isScript ? manifest.engines.node : undefined };
}
