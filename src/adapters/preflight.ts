import { AgentFailure } from "./acp/failure.ts";
import type { Catalog } from "./catalog.ts";
import type { Context } from "./context.ts";
import type { Adapter } from "./definition.ts";
import { PLATFORM, type Plan, planOf } from "./distribution.ts";
import { findUv, UV_MISSING } from "./install/uv.ts";
import { environmentOf, isInstallable, type Located, locate } from "./locate.ts";
import { cannotLaunch } from "./present.ts";
import type { Registry } from "./registry.ts";
import type { Runtime } from "./runtime.ts";
import { createSystemProbe } from "./system.ts";
import type { Trials } from "./trial.ts";
import type { Check } from "./views.ts";

export type Preflights = ReturnType<typeof createPreflight>;

const ORDER: Check["id"][] = ["platform", "runtime", "install", "handshake", "login"];

const pass = (id: Check["id"], detail: string): Check => ({ id, status: "pass", ok: true, detail });
const fail = (id: Check["id"], detail: string): Check => ({ id, status: "fail", ok: false, detail });
const skip = (id: Check["id"]): Check => ({ id, status: "skip", ok: false, detail: "Not tried." });

interface Parts {
  catalog: Catalog;
  registry: Registry;
  runtime: Runtime;
  trials: Trials;
}

export function createPreflight(context: Context, { catalog, registry, runtime, trials }: Parts) {
  const probeSystem = createSystemProbe(context);

  function found(adapter: Adapter): Located | undefined {
    const outcome = locate(context, adapter);
    return "reason" in outcome ? undefined : outcome;
  }

  /** Brings the local and the remote version up to date. */
  async function refreshVersions(name: string): Promise<void> {
    const adapter = catalog.get(name);
    const system = found(adapter)?.managed ? adapter.system : await probeSystem(adapter);
    if (!Bun.deepEquals(system, adapter.system)) await catalog.update(adapter.id, () => ({ system }));
    // A built-in that the user does not have is no reason to contact anyone.
    if (adapter.definition.source === "registry" || found({ ...adapter, system })) {
      const { registryId } = adapter.definition;
      const before = registry.known(registryId)?.version;
      const entry = registry.isSlow() ? registry.known(registryId) : await registry.latest(registryId);
      if (entry?.version !== before) context.emit("adapter.changed", { id: adapter.id });
    }
  }

  async function checkRuntime(adapter: Adapter, plan: Plan): Promise<Check> {
    const env = environmentOf(context, adapter, plan);
    const program = found(adapter);
    if (plan.channel === "uvx" && !program) {
      const uv = findUv(env);
      return uv ? pass("runtime", `uv at ${uv}.`) : fail("runtime", UV_MISSING);
    }
    const range = plan.channel === "npx" && !program ? "*" : program?.managed?.nodeRange;
    return pass("runtime", range ? (await runtime.choose(range, env)).about : "Its program starts by itself.");
  }

  function checkInstall(adapter: Adapter): Check {
    const outcome = locate(context, adapter);
    if ("reason" in outcome) return fail("install", cannotLaunch(outcome.reason));
    const version = (outcome.managed ?? adapter.system)?.version;
    const where = outcome.managed ? "Installed in Parley's home" : `Found at ${outcome.program}`;
    return pass("install", `${where}${version ? `, version ${version}` : ""}.`);
  }

  async function checkSession(adapter: Adapter, hangUp: AbortSignal): Promise<Check[]> {
    const speaks = pass("handshake", "It speaks ACP.");
    try {
      await trials.session(adapter, hangUp);
      return [speaks, pass("login", "It opened a session. Some agents ask for a login only at the first prompt.")];
    } catch (error) {
      if (!(error instanceof AgentFailure)) throw error;
      if (error.kind === "login_needed") return [speaks, fail("login", error.summary)];
      // The program on PATH may be too old, lack its runtime, or be another of the same name.
      const canHeal = isInstallable(adapter) && !found(adapter)?.managed;
      const hint = canHeal ? `\n\n\`parley agents install ${adapter.id}\` gets Parley a copy of its own.` : "";
      return [fail("handshake", error.message + hint)];
    }
  }

  async function runChecks(name: string, hangUp: AbortSignal): Promise<Check[]> {
    await refreshVersions(name);
    const adapter = catalog.get(name);
    const plan = planOf(adapter.definition.distribution, adapter.definition.channel);
    if ("reason" in plan) return [fail("platform", cannotLaunch(plan.reason))];
    const checks = [
      pass("platform", `${PLATFORM}, via ${plan.channel}.`),
      await checkRuntime(adapter, plan),
      checkInstall(adapter),
    ];
    return checks.every(({ ok }) => ok) ? [...checks, ...(await checkSession(adapter, hangUp))] : checks;
  }

  return {
    refreshVersions,
    async check(name: string, hangUp: AbortSignal): Promise<Check[]> {
      const checks = await runChecks(name, hangUp);
      return ORDER.map((id) => checks.find((check) => check.id === id) ?? skip(id));
    },
  };
}
