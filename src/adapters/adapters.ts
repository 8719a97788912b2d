import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { words } from "../input.ts";
import { createCatalog } from "./catalog.ts";
import type { AdaptersOptions } from "./context.ts";
import type { Adapter } from "./definition.ts";
import { bestChannel, environmentsOf, mapEnvironments, readDistribution } from "./distribution.ts";
import type { Launch } from "./launch.ts";
import { isInstallable, isRemote, locate } from "./locate.ts";
import { hide, isWorthMasking, VariablesInput } from "./variables.ts";
import type { AdapterView } from "./views.ts";

export type { AdapterEvents, AdapterView } from "./views.ts";
export type Adapters = ReturnType<typeof createAdapters>;

export const NewAdapter = v.object({
  id: v.pipe(v.string(), v.regex(/^[\w-][\w.-]{0,63}$/)),
  name: v.optional(words(100)),
  distribution: v.unknown(),
  env: v.optional(VariablesInput, {}),
  remote: v.optional(v.boolean()),
});

export function createAdapters(options: AdaptersOptions) {
  const closing = new AbortController();
  const context = { ...options, closing: closing.signal };
  const catalog = createCatalog(context);

  function view(adapter: Adapter): AdapterView {
    const { id, definition, enabled } = adapter;
    const found = locate(context, adapter);
    const missing = "reason" in found;
    return {
      id,
      name: definition.name,
      description: definition.description ?? "",
      source: definition.source,
      custom: definition.source !== "built_in",
      enabled,
      icon: null,
      icon_mono: false,
      version: definition.version ?? null,
      distribution: mapEnvironments(definition.distribution, hide),
      channel: definition.channel,
      install: missing ? null : "system",
      installable: isInstallable(adapter),
      installed_version: null,
      remote_version: null,
      upgradable: false,
      progress: null,
      launchable: !missing,
      problem: missing ? `This agent cannot launch here: ${found.reason}.` : null,
      remote: isRemote(adapter),
      version_probe: null,
      env: hide(adapter.env),
      defaults: adapter.defaults,
      shared_skills: definition.sharedSkills ?? false,
      skills_dir: definition.skillsDir ?? null,
    };
  }

  return {
    list: (): AdapterView[] => catalog.all().map(view),
    get: (id: string): AdapterView => view(catalog.get(id)),
    find(id: string): AdapterView | undefined {
      const adapter = catalog.find(id);
      return adapter && view(adapter);
    },
    enabledIds: catalog.enabledIds,
    defaultsOf: (id: string): Record<string, string | boolean> => catalog.find(id)?.defaults ?? {},

    async add({ id, name = id, env, remote, ...input }: v.InferOutput<typeof NewAdapter>): Promise<AdapterView> {
      const distribution = readDistribution(input.distribution);
      const channel = bestChannel(distribution) ?? "binary";
      await catalog.add(id, { env, definition: { name, source: "manual", distribution, channel, remote } });
      return view(catalog.get(id));
    },

    async launch(id: string): Promise<Launch> {
      const adapter = catalog.get(id);
      const { name, distribution, dialect = {} } = adapter.definition;
      const found = adapter.enabled ? locate(context, adapter) : { reason: "it is disabled" };
      if ("reason" in found) throw new ParleyError("CONFLICT", `${name} cannot launch here: ${found.reason}.`);
      const secrets = [adapter.env, ...environmentsOf(distribution).values()].flatMap(Object.values);
      return {
        adapterId: adapter.id,
        command: [found.program, ...found.args],
        env: found.env,
        secrets: secrets.filter(isWorthMasking),
        dialect,
        mcpServers: [],
      };
    },

    async close(): Promise<void> {
      closing.abort();
    },
  };
}
