import { rm } from "node:fs/promises";
import { join } from "node:path";
import type * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { createCatalog } from "./catalog.ts";
import type { AdaptersOptions } from "./context.ts";
import type { Adapter } from "./definition.ts";
import { type AdapterChanges, createEditing, type NewAdapter } from "./editing.ts";
import { createInstalls } from "./install/installs.ts";
import type { Launch } from "./launch.ts";
import { createLauncher } from "./launcher.ts";
import { createLogin } from "./login.ts";
import { createMcpServers } from "./mcp-servers.ts";
import type { Preflights } from "./preflight.ts";
import { adapterView, entryView, iconView } from "./present.ts";
import { createRegistry } from "./registry.ts";
import { createRuntime } from "./runtime.ts";
import { createLibrary } from "./skills/library.ts";
import { createMatrix } from "./skills/matrix.ts";
import { createTrials } from "./trial.ts";
import type { AdapterView, IconView, Preflight, RegistryEntryView, SessionOption } from "./views.ts";

export type { AdapterEvents, AdapterView } from "./views.ts";
export type Adapters = ReturnType<typeof createAdapters>;

/** ACP programs: what they are, how they are had and how they are started. It knows no threads. */
export function createAdapters(options: AdaptersOptions) {
  const closing = new AbortController();
  const context = { ...options, closing: closing.signal };
  const catalog = createCatalog(context);
  const registry = createRegistry(context);
  const runtime = createRuntime(context);
  const mcpServers = createMcpServers(context, catalog);
  const launcher = createLauncher(context, runtime, mcpServers);
  const trials = createTrials(context, launcher);
  const editing = createEditing(context, catalog, registry);
  const installs = createInstalls(context, catalog, registry);
  const parts = { catalog, registry, runtime, trials };
  let loading: Promise<Preflights> | undefined;
  const preflight = (): Promise<Preflights> =>
    (loading ??= import("./preflight.ts").then(({ createPreflight }) => createPreflight(context, parts)));
  const skills = createLibrary(context);
  const tidied = installs.tidy();

  const view = (adapter: Adapter): AdapterView =>
    adapterView(context, adapter, {
      entry: registry.known(adapter.definition.registryId),
      progress: installs.progressOf(adapter.id),
    });
  const get = (id: string): AdapterView => view(catalog.get(id));
  const after = (work: Promise<unknown>, id: string): Promise<AdapterView> => work.then(() => get(id));

  return {
    skills,
    matrix: createMatrix(context, catalog, skills),
    mcpServers,
    login: createLogin(context, catalog, trials),

    get,
    list: (): AdapterView[] => catalog.all().map(view),
    /** By id, alias or `custom:<id>`, in any letter case. */
    find(id: string): AdapterView | undefined {
      const adapter = catalog.find(id);
      return adapter && view(adapter);
    },
    enabledIds: catalog.enabledIds,
    defaultsOf: (id: string): Record<string, string | boolean> => catalog.find(id)?.defaults ?? {},

    async launch(id: string): Promise<Launch> {
      const adapter = catalog.get(id);
      if (!adapter.enabled) {
        const detail = `${adapter.definition.name} is disabled. Run \`parley agents enable ${adapter.id}\`, or enable it in Settings → Agents.`;
        throw new ParleyError("CONFLICT", detail);
      }
      if (adapter.installed) installs.hold(adapter.installed);
      return launcher(adapter);
    },

    add: async (input: v.InferOutput<typeof NewAdapter>): Promise<AdapterView> => get(await editing.add(input)),
    update: (id: string, changes: v.InferOutput<typeof AdapterChanges>) => after(editing.update(id, changes), id),
    install: (id: string): Promise<AdapterView> => after(installs.install(id), id),
    cancelInstall: (id: string): Promise<AdapterView> => after(installs.cancel(catalog.get(id).id), id),
    uninstall: (id: string): Promise<AdapterView> => after(installs.uninstall(id), id),
    refreshVersions: async (id: string): Promise<AdapterView> => after((await preflight()).refreshVersions(id), id),

    async remove(name: string, deleteHistory: boolean): Promise<void> {
      const { id, definition } = catalog.get(name);
      if (definition.source === "built_in") {
        throw new ParleyError("CONFLICT", `${id} is built in and cannot be removed. Disable it instead.`);
      }
      await installs.cancel(id);
      await catalog.remove(id, () => {
        mcpServers.unassign(id);
        options.emit("adapter.removed", { id, delete_history: deleteHistory });
      });
      for (const root of [options.home.adapters, ...(deleteHistory ? [options.home.transcripts] : [])]) {
        await rm(join(root, id), { recursive: true, force: true, maxRetries: 3 });
      }
    },

    async check(id: string, hangUp: AbortSignal): Promise<Preflight> {
      const checks = await (await preflight()).check(id, hangUp);
      return { ok: checks.every(({ ok }) => ok), checks, adapter: get(id) };
    },

    /** The modes, models and other options that the agent offers now, with the adapter's defaults applied. */
    optionsOf: async (id: string, hangUp: AbortSignal): Promise<SessionOption[]> =>
      (await trials.session(catalog.get(id), hangUp)).options,

    /** The registry's entries that hold every word of `query`. */
    async search(query = ""): Promise<RegistryEntryView[]> {
      const { entries, offline } = await registry.refresh();
      const words = query.toLowerCase().split(/\s+/);
      const ownerOf = (id: string): Adapter | undefined =>
        catalog.all().find(({ definition }) => definition.registryId === id) ?? catalog.find(id);
      return entries
        .map((entry) => entryView(entry, ownerOf(entry.id), offline))
        .filter(({ id, name, description }) =>
          words.every((word) => `${id} ${name} ${description}`.toLowerCase().includes(word)),
        );
    },

    async registryIcon(id: string): Promise<IconView> {
      const entry = registry.known(id);
      return iconView(entry && (await registry.icon(entry)));
    },

    async close(): Promise<void> {
      closing.abort(new ParleyError("UNAVAILABLE", "The bus is stopping. Try again once it has started."));
      await Promise.all([tidied, installs.idle(), trials.idle()]);
    },
  };
}
