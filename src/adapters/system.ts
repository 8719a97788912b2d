import { existsSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import * as v from "valibot";
import type { SystemInstall } from "../store/schema/adapters.ts";
import type { Context } from "./context.ts";
import type { Adapter } from "./definition.ts";
import { type PackagePlan, planOf } from "./distribution.ts";
import { binOf, Manifest } from "./install/npm.ts";
import { environmentOf, locate, splitCommand, which } from "./locate.ts";
import { type Ran, run } from "./run.ts";
import type { Variables } from "./variables.ts";

const PROBE_MS = 20_000;
const ROOT_MS = 60_000;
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

export function createSystemProbe(context: Context) {
  const roots = new Map<string, { root: Promise<string>; until: number }>();

  async function ask([name = "", ...args]: string[], env: Variables): Promise<Ran | undefined> {
    const program = which(name, env);
    const options = { env, cwd: context.home.root, signal: context.closing, timeoutMs: PROBE_MS };
    return program ? run([program, ...args], options) : undefined;
  }

  const npm = async (args: string[], env: Variables): Promise<string> =>
    (await ask(["npm", ...args], { ...env, npm_config_update_notifier: "false" }))?.stdout.trim() ?? "";

  /** npm takes half a second to start, and a dozen built-ins are asked about in a row. One answer rules most out. */
  async function isSurelyNotGlobal(name: string, env: Variables): Promise<boolean> {
    const key = JSON.stringify(
      Object.entries(env).filter(([each]) => /^(path|home|prefix|npm_config_.*)$/i.test(each)),
    );
    let known = roots.get(key);
    if (!known || known.until < Date.now()) {
      known = { root: npm(["root", "-g"], env), until: Date.now() + ROOT_MS };
      roots.set(key, known);
    }
    const root = await known.root;
    // npm prints *** for a part of a path that looks like a key.
    return isAbsolute(root) && !root.includes("*") && !existsSync(join(root, name));
  }

  async function askNpm(npx: PackagePlan, env: Variables): Promise<{ version?: string; program?: string }> {
    if (await isSurelyNotGlobal(npx.name, env)) return {};
    const listed = v.safeParse(GlobalList, await npm(["list", "-g", "--json", "--long", npx.name], env));
    const manifest = listed.success ? listed.output.dependencies[npx.name] : undefined;
    const bin = manifest && binOf(manifest, npx);
    return { version: manifest?.version, program: bin && manifest.path && which(join(manifest.path, bin), env) };
  }

  /** Looks for a copy that the user installed: by the declared probe, then `npm list -g`, then `--version`. */
  return async (adapter: Adapter): Promise<SystemInstall | null> => {
    const { distribution, channel, versionProbe } = adapter.definition;
    const plan = planOf(distribution, channel);
    if ("reason" in plan) return null;
    const env = environmentOf(context, adapter, plan);
    const outcome = locate(context, { ...adapter, installed: null, system: null });
    const found = "reason" in outcome ? undefined : outcome;
    const declared = versionProbe ? versionIn(await ask(splitCommand(versionProbe), env)) : undefined;
    const global = plan.channel === "npx" && !(declared && found) ? await askNpm(plan, env) : {};
    const program = found?.program ?? global.program ?? null;
    let version = declared ?? global.version;
    if (!version && found) {
      const carried = CARRIERS.test(basename(found.program)) ? found.args : [];
      version = versionIn(await ask([found.program, ...carried, "--version"], env));
    }
    return program || version ? { program, version: version ?? null } : null;
  };
}
