import { basename, join } from "node:path";
import * as v from "valibot";
import type { SystemInstall } from "../store/schema/adapters.ts";
import type { Context } from "./context.ts";
import type { Adapter } from "./definition.ts";
import { type PackagePlan, planOf } from "./distribution.ts";
import { binOf, Manifest } from "./install/npm.ts";
import { environmentOf, locate, splitCommand, which } from "./locate.ts";
import { type Ran, run } from "./run.ts";

const PROBE_MS = 20_000;
const VERSION = /(?<![\d.])\d{1,9}(\.\d{1,9}){1,3}(-[\w.]{0,40}\w)?/;

/** Programs that only carry the agent, so that their own version says nothing of it. */
const CARRIERS = /^(node|bun|deno|python[\d.]*|java|ruby|(ba|z)?sh|env|npx|bunx|uvx?|ssh|docker|podman|wsl)(\.\w+)?$/i;

const GlobalList = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ dependencies: v.record(v.string(), v.object({ ...Manifest.entries, path: v.optional(v.string()) })) }),
);

const versionIn = (ran: Ran | undefined): string | undefined =>
  ran?.ok ? (ran.stdout.match(VERSION) ?? ran.output.match(VERSION))?.[0] : undefined;

/** Looks for a copy that the user installed: by the declared probe, then `npm list -g`, then `--version`. */
export async function probeSystem(context: Context, adapter: Adapter): Promise<SystemInstall | null> {
  const { distribution, channel, versionProbe } = adapter.definition;
  const plan = planOf(distribution, channel);
  if ("reason" in plan) return null;
  const env = environmentOf(context, adapter, plan);
  const outcome = locate(context, { ...adapter, installed: null, system: null });
  const found = "reason" in outcome ? undefined : outcome;

  async function ask([name = "", ...args]: string[]): Promise<Ran | undefined> {
    const program = which(name, env);
    const options = { env, cwd: context.home.root, signal: context.closing, timeoutMs: PROBE_MS };
    return program ? run([program, ...args], options) : undefined;
  }

  async function askNpm(npx: PackagePlan): Promise<{ version?: string; program?: string }> {
    const listed = v.safeParse(GlobalList, (await ask(["npm", "list", "-g", "--json", "--long", npx.name]))?.stdout);
    const manifest = listed.success ? listed.output.dependencies[npx.name] : undefined;
    const bin = manifest && binOf(manifest, npx);
    return { version: manifest?.version, program: bin && manifest.path && which(join(manifest.path, bin), env) };
  }

  const declared = versionProbe ? versionIn(await ask(splitCommand(versionProbe))) : undefined;
  const global = plan.channel === "npx" && !(declared && found) ? await askNpm(plan) : {};
  const program = found?.program ?? global.program ?? null;
  let version = declared ?? global.version;
  if (!version && found) {
    const carried = CARRIERS.test(basename(found.program)) ? found.args : [];
    version = versionIn(await ask([found.program, ...carried, "--version"]));
  }
  return program || version ? { program, version: version ?? null } : null;
}
