import type { Context } from "./context.ts";
import type { Adapter } from "./definition.ts";
import { mapEnvironments, originOf, planOf } from "./distribution.ts";
import type { Icon } from "./icons.ts";
import { isInstallable, isRemote, type Located, locate } from "./locate.ts";
import { channelFor, type Entry } from "./registry.ts";
import { hide } from "./variables.ts";
import type { AdapterView, IconView, InstallProgress, RegistryEntryView } from "./views.ts";

export const cannotLaunch = (reason: string): string => `This agent cannot launch here: ${reason}.`;

export const iconView = (icon: Icon | undefined): IconView => ({
  icon: icon?.url ?? null,
  icon_mono: icon?.mono ?? false,
});

/** Versions here are not all semantic: 2026.07.23 and 2698.3 are real ones. */
export function isNewer(remote: string, local: string): boolean {
  const [[a, aEarly], [b, bEarly]] = [remote, local].map((version) =>
    version.replace(/^v|\+.*/g, "").split(/-(.*)/),
  ) as [string[], string[]];
  const order = (x = "", y = ""): number => x.localeCompare(y, "en", { numeric: true });
  return (order(a, b) || (aEarly && bEarly ? order(aEarly, bEarly) : 0)) > 0;
}

function localVersion({ system }: Adapter, found: Located | undefined): string | null {
  if (found?.managed) return found.managed.version ?? null;
  return system?.program === (found?.program ?? null) ? system.version : null;
}

function isEditedSinceInstall({ definition, installed }: Adapter): boolean {
  const plan = planOf(definition.distribution, definition.channel);
  return definition.source === "manual" && !("reason" in plan) && originOf(plan) !== installed?.origin;
}

/** It reads the disk, and starts no process. */
export function adapterView(
  context: Context,
  adapter: Adapter,
  { entry, progress }: { entry: Entry | undefined; progress: InstallProgress | null },
): AdapterView {
  const { id, definition, enabled } = adapter;
  const { source, distribution } = definition;
  const outcome = locate(context, adapter);
  const found = "reason" in outcome ? undefined : outcome;
  const local = localVersion(adapter, found);
  const remote = entry?.version ?? (source === "registry" ? definition.version : undefined) ?? null;
  return {
    id,
    name: definition.name,
    description: definition.description ?? entry?.description ?? "",
    source,
    custom: source !== "built_in",
    enabled,
    ...iconView(definition.icon),
    version: definition.version ?? null,
    distribution: source === "manual" ? mapEnvironments(distribution, hide) : distribution,
    channel: definition.channel,
    install: found?.managed ? "managed" : found || local ? "system" : null,
    installable: isInstallable(adapter),
    installed_version: local,
    remote_version: remote,
    upgradable: remote && local ? isNewer(remote, local) : !!found?.managed && isEditedSinceInstall(adapter),
    progress,
    launchable: !!found,
    problem: "reason" in outcome ? cannotLaunch(outcome.reason) : null,
    remote: isRemote(adapter),
    version_probe: definition.versionProbe ?? null,
    env: hide(adapter.env),
    defaults: adapter.defaults,
    shared_skills: definition.sharedSkills ?? false,
    skills_dir: definition.skillsDir ?? null,
  };
}

export function entryView(entry: Entry, owner: Adapter | undefined, offline: boolean): RegistryEntryView {
  const { id, name, description = "", version } = entry;
  const choice = channelFor(entry);
  return {
    id,
    name,
    description,
    version,
    added: !!owner,
    adapter: owner?.id ?? null,
    available: "channel" in choice,
    channel: null,
    reason: null,
    ...choice,
    has_icon: !!entry.icon,
    offline,
  };
}
