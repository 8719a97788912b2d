import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, ParleyError, toParleyError } from "../../errors.ts";
import { newId } from "../../ids.ts";
import type { Installed } from "../../store/schema/adapters.ts";
import type { Catalog } from "../catalog.ts";
import type { Context } from "../context.ts";
import type { Adapter, Definition } from "../definition.ts";
import { originOf, type Plan, planOf } from "../distribution.ts";
import { environmentOf, secretsOf } from "../locate.ts";
import { channelFor, type Registry } from "../registry.ts";
import type { InstallProgress } from "../views.ts";
import type { Fetched, Job } from "./job.ts";

export type Installs = ReturnType<typeof createInstalls>;

interface Running {
  done: Promise<void>;
  stop: AbortController;
  progress: InstallProgress;
}

const PROGRESS_MS = 150;
/** Starts the name of each install's folder. Whatever else is beside those was put there by the user. */
const PREFIX = "install-";

async function fetchInto(plan: Exclude<Plan, { channel: "command" }>, job: Job): Promise<Fetched> {
  if (plan.channel === "binary") return (await import("./binary.ts")).installBinary(plan, job);
  if (plan.channel === "npx") return (await import("./npm.ts")).installFromNpm(plan, job);
  return (await import("./uv.ts")).installWithUv(plan, job);
}

/**
 * Each install goes into a new folder under `adapters/<id>/`, and counts from the moment that the adapter's row names
 * it. So nothing that fails or is cut off can touch the version that works.
 */
export function createInstalls(context: Context, catalog: Catalog, registry: Registry) {
  const { home, config, emit, log, closing } = context;
  const running = new Map<string, Running>();
  /** Folders that are being filled, or that seats were started from and may still load files from. */
  const inUse = new Set<string>();

  /** Removes what earlier versions and failed installs left. Windows refuses while a program runs; then it waits. */
  async function sweep(id: string): Promise<void> {
    const root = join(home.adapters, id);
    for (const name of await readdir(root).catch(() => [])) {
      const [folder = ""] = name.split(".");
      if (!name.startsWith(PREFIX) || inUse.has(folder) || name === catalog.find(id)?.installed?.folder) continue;
      await rm(join(root, name), { recursive: true, force: true }).catch((error: unknown) =>
        log.warn(`Could not remove ${join(root, name)}`, messageOf(error)),
      );
    }
  }

  /** The definition to install: the registry's newest, for an adapter that follows it. */
  async function newest({ definition }: Adapter): Promise<Definition> {
    if (definition.source === "built_in" && definition.channel !== "command") return definition;
    if (definition.source === "built_in" && definition.registryId) await registry.refresh();
    const entry = await registry.latest(definition.registryId);
    if (!entry) return definition;
    const { version, distribution } = entry;
    if (definition.source === "built_in") {
      const choice = channelFor(entry);
      if ("reason" in choice) throw new ParleyError("CONFLICT", `${definition.name}: ${choice.reason}`);
      return { ...definition, version, distribution, ...choice };
    }
    const plan = planOf(distribution, definition.channel);
    if (!("reason" in plan)) return { ...definition, version, distribution };
    const detail = `Version ${version} cannot be installed via ${definition.channel}: ${plan.reason}. Remove the agent and add it again to take another channel.`;
    throw new ParleyError("CONFLICT", detail);
  }

  async function install(adapter: Adapter, folder: string, work: Omit<Running, "done">): Promise<void> {
    const { id } = adapter;
    const definition = await newest(adapter);
    const plan = planOf(definition.distribution, definition.channel);
    if ("reason" in plan) throw new ParleyError("CONFLICT", `${id} cannot be installed here: ${plan.reason}.`);
    if (plan.channel === "command") {
      throw new ParleyError("CONFLICT", `${id} runs ${plan.cmd}, which Parley does not install. Install it yourself.`);
    }
    let reportedAt = 0;
    const job: Job = {
      folder: join(home.adapters, id, folder),
      env: environmentOf(context, adapter, plan),
      secrets: secretsOf(adapter),
      signal: AbortSignal.any([closing, work.stop.signal]),
      limit: config.unpackLimit * 1024 * 1024,
      report(progress) {
        if (progress.step === work.progress.step && Date.now() - reportedAt < PROGRESS_MS) return;
        reportedAt = Date.now();
        work.progress = progress;
        emit("adapter.progress", { id, ...work.progress });
      },
    };
    await sweep(id);
    await mkdir(job.folder, { recursive: true });
    job.report({ step: plan.channel === "binary" ? "downloading" : "installing" });
    const { version = definition.version, ...fetched } = await fetchInto(plan, job).catch((error: unknown) => {
      job.signal.throwIfAborted();
      throw error;
    });
    // The row is synced, so the files must be first: a power cut would otherwise leave it naming half a version.
    const sync = Bun.which("sync", { PATH: "/usr/bin:/bin" });
    if (sync) await Bun.spawn([sync, "-f", job.folder], { stderr: "ignore" }).exited;
    job.signal.throwIfAborted();
    const installed: Installed = { ...fetched, folder, version, channel: plan.channel, origin: originOf(plan) };
    await catalog.update(id, (now) => {
      if (now.definition.source !== "registry") return { installed };
      const { version, distribution } = definition;
      return { installed, definition: { ...now.definition, version, distribution } };
    });
    log.info(`Installed ${id}${version ? ` ${version}` : ""}`);
  }

  function start(adapter: Adapter): Running {
    const { id } = adapter;
    const folder = PREFIX + newId();
    const work: Omit<Running, "done"> = { stop: new AbortController(), progress: { step: "preparing" } };
    inUse.add(folder);
    const done = install(adapter, folder, work)
      .catch((error: unknown) => {
        throw toParleyError(error);
      })
      .finally(async () => {
        inUse.delete(folder);
        await sweep(id);
        running.delete(id);
        emit("adapter.changed", { id });
      });
    emit("adapter.progress", { id, ...work.progress });
    return Object.assign(work, { done });
  }

  /** Stops the adapter's install, if one runs, and waits until it has cleaned up. */
  async function cancel(id: string): Promise<void> {
    const work = running.get(id);
    work?.stop.abort(new ParleyError("CONFLICT", `The install of ${id} was cancelled.`));
    await Promise.allSettled([work?.done]);
  }

  return {
    cancel,
    progressOf: (id: string): InstallProgress | null => running.get(id)?.progress ?? null,
    /** Keeps a version's files through an upgrade, until the bus starts again. */
    hold: ({ folder }: Installed): void => void inUse.add(folder),

    /** Installs or upgrades. A second request joins the one that runs. */
    install(name: string): Promise<void> {
      const adapter = catalog.get(name);
      const work = running.get(adapter.id) ?? start(adapter);
      running.set(adapter.id, work);
      return work.done;
    },

    async uninstall(name: string): Promise<void> {
      const { id } = catalog.get(name);
      await cancel(id);
      await catalog.update(id, () => ({ installed: null }));
      if (!running.has(id)) await rm(join(home.adapters, id), { recursive: true, force: true });
    },

    /** Clears away what the last run left. */
    async tidy(): Promise<void> {
      const ids = await readdir(home.adapters).catch(() => []);
      for (const id of ids) if (!closing.aborted && catalog.find(id)?.id === id) await sweep(id);
    },

    idle: (): Promise<unknown> => Promise.allSettled([...running.values()].map(({ done }) => done)),
  };
}
