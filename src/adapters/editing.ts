import { isAbsolute } from "node:path";
import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { expandTilde } from "../home.ts";
import { described, parse, text, words } from "../input.ts";
import { CHANNELS, type Channel } from "../store/schema/adapters.ts";
import type { Catalog } from "./catalog.ts";
import type { Context } from "./context.ts";
import { type Adapter, AdapterId, type Definition } from "./definition.ts";
import { bestChannel, channelsOf, type Distribution, environmentsOf, mapEnvironments } from "./distribution.ts";
import { type Icon, loadIcon } from "./icons.ts";
import { invalid } from "./invalid.ts";
import { type Pasted, readPasted } from "./pasted.ts";
import { channelFor, type Registry } from "./registry.ts";
import { Argument, merge, namedValues, reveal, VariableName } from "./variables.ts";

const Name = v.pipe(words(100), v.trim(), v.regex(/^\P{Cc}*$/u, "must be one line of plain text"));
const line = (max: number) => v.nullish(v.pipe(text(max), v.trim()));

const DEFINING = {
  name: v.optional(Name),
  description: line(2000),
  version: line(100),
  distribution: v.optional(
    described(v.unknown(), "A distribution or a whole registry entry, as an object or as text."),
  ),
  channel: v.optional(v.picklist(CHANNELS)),
  icon: v.nullish(described(v.string(), "A data URL, or an address to fetch once.")),
  version_probe: line(1000),
  remote: v.nullish(v.boolean()),
  shared_skills: v.optional(v.boolean()),
  skills_dir: line(4096),
};

export const AdapterChanges = v.object({
  id: v.optional(v.string()),
  ...DEFINING,
  enabled: v.optional(v.boolean()),
  env: v.optional(described(namedValues(VariableName, v.nullable(Argument)), "Sets variables; null removes one.")),
  defaults: v.optional(
    described(
      namedValues(words(200), v.nullable(v.union([text(1000), v.boolean()]))),
      "Sets options of new seats, such as mode and model; null removes one.",
    ),
  ),
});
type Changes = v.InferOutput<typeof AdapterChanges>;

export const NewAdapter = v.object({
  ...AdapterChanges.entries,
  registry_id: v.optional(described(v.string(), "Adds this entry of the registry, in place of a distribution.")),
});

function chooseChannel(distribution: Distribution, asked: Channel | undefined, before?: Channel): Channel {
  const channels = channelsOf(distribution);
  if (asked && !channels.includes(asked)) {
    throw invalid("channel", `the distribution has no ${asked}, only ${channels.join(", ")}`);
  }
  return asked ?? channels.find((channel) => channel === before) ?? bestChannel(distribution) ?? "binary";
}

/** An edit may move a hidden value to another channel or platform, but never changes it. */
function withStoredValues(given: Distribution, stored: Distribution): Distribution {
  const before = environmentsOf(stored);
  const anywhere = Object.assign({}, ...before.values());
  return mapEnvironments(given, (env, place) =>
    reveal(env, { ...anywhere, ...before.get(place) }, `distribution.${place}.env`),
  );
}

/** Undefined keeps a value; null or empty text clears it. */
const edited = <Value>(given: Value | null | undefined, before: Value | undefined): Value | undefined =>
  given === undefined ? before : given === null || given === "" ? undefined : given;

/** Adding and editing definitions. */
export function createEditing({ env, closing }: Context, catalog: Catalog, registry: Registry) {
  /** Everything that has to be read or fetched before the write. */
  async function prepare(changes: Changes): Promise<{ pasted?: Pasted; icon?: Icon | null }> {
    if (changes.skills_dir && !isAbsolute(expandTilde(changes.skills_dir, env))) {
      throw invalid("skills_dir", "must be an absolute path, or start with ~");
    }
    const pasted = changes.distribution === undefined ? undefined : readPasted(changes.distribution);
    if (changes.icon !== undefined)
      return { pasted, icon: changes.icon ? await loadIcon(changes.icon, closing) : null };
    // An icon that only came along with a pasted entry is no reason to refuse the entry.
    return { pasted, icon: pasted?.icon ? await loadIcon(pasted.icon, closing).catch(() => undefined) : undefined };
  }

  function define(before: Definition, changes: Changes, { pasted, icon }: { pasted?: Pasted; icon?: Icon | null }) {
    const distribution = pasted ? withStoredValues(pasted.distribution, before.distribution) : before.distribution;
    // The registry's next release would overwrite a distribution that was changed by hand.
    const own = !Bun.deepEquals(distribution, before.distribution);
    const carried = parse(v.object(DEFINING), { ...pasted, icon: undefined });
    return {
      source: own ? "manual" : before.source,
      registryId: own ? undefined : before.registryId,
      distribution,
      channel: chooseChannel(distribution, changes.channel, before.channel),
      name: changes.name ?? carried.name ?? before.name,
      description: edited(changes.description, carried.description ?? before.description),
      version: edited(changes.version, carried.version ?? before.version),
      icon: edited(icon, before.icon),
      versionProbe: edited(changes.version_probe, before.versionProbe),
      remote: edited(changes.remote, before.remote),
      sharedSkills: changes.shared_skills ?? before.sharedSkills,
      skillsDir: edited(changes.skills_dir, before.skillsDir),
    } satisfies Definition;
  }

  const stateAfter = (before: Pick<Adapter, "enabled" | "env" | "defaults">, changes: Changes) => ({
    enabled: changes.enabled ?? before.enabled,
    env: reveal(merge(before.env, changes.env), before.env, "env"),
    defaults: merge(before.defaults, changes.defaults),
  });

  async function fromRegistry(registryId: string): Promise<Definition> {
    const entry = (await registry.refresh()).entries.find(({ id }) => id.toLowerCase() === registryId.toLowerCase());
    if (!entry) {
      const detail = `registry_id: the registry has no "${registryId.slice(0, 80)}". \`parley agents search\` lists it.`;
      throw new ParleyError("NOT_FOUND", detail, { field: "registry_id" });
    }
    const choice = channelFor(entry);
    if ("reason" in choice) throw new ParleyError("CONFLICT", `${entry.name}: ${choice.reason}`);
    const { id, name, description, version, distribution } = entry;
    const icon = await registry.icon(entry);
    return { source: "registry", registryId: id, name, description, version, distribution, icon, ...choice };
  }

  return {
    /** Returns the new adapter's id. */
    async add({ registry_id, ...changes }: v.InferOutput<typeof NewAdapter>): Promise<string> {
      if ((registry_id === undefined) === (changes.distribution === undefined)) {
        throw invalid("distribution", "give either a distribution or a registry_id");
      }
      const prepared = await prepare(changes);
      const listed = registry_id === undefined ? undefined : await fromRegistry(registry_id);
      const { id } = parse(v.object({ id: AdapterId }), {
        id: changes.id ?? listed?.registryId ?? prepared.pasted?.id,
      });
      const channel = chooseChannel(prepared.pasted?.distribution ?? {}, undefined);
      const start: Definition = listed ?? { source: "manual", name: id, distribution: {}, channel };
      await catalog.add(id, {
        definition: define(start, changes, prepared),
        ...stateAfter({ enabled: true, env: {}, defaults: {} }, changes),
      });
      return id;
    },

    async update(name: string, changes: Changes): Promise<void> {
      const { id, definition } = catalog.get(name);
      if (changes.id !== undefined && catalog.find(changes.id)?.id !== id) {
        throw invalid("id", "the agent ID cannot be changed, since its history is kept under it");
      }
      if (definition.source === "built_in") {
        const { channel, ...rest } = changes;
        const given: Changes = channel === definition.channel ? rest : changes;
        const field = Object.keys(DEFINING).find((key) => given[key as keyof Changes] !== undefined);
        if (field) throw invalid(field, `${id} is built in and cannot be edited. Add a custom agent instead`);
        return catalog.update(id, (adapter) => stateAfter(adapter, changes));
      }
      const prepared = await prepare(changes);
      await catalog.update(id, (adapter) => {
        const next = define(adapter.definition, changes, prepared);
        const moved = next.distribution !== adapter.definition.distribution && next.source === "manual";
        return { definition: next, system: moved ? null : adapter.system, ...stateAfter(adapter, changes) };
      });
    },
  };
}
