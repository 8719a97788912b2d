import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { messageOf, ParleyError } from "../errors.ts";
import { readText, writeAtomic } from "../home.ts";
import { isRecord, parse, text, words } from "../input.ts";
import type { Channel } from "../store/schema/adapters.ts";
import type { Context } from "./context.ts";
import { AdapterId } from "./definition.ts";
import { bestChannel, Distribution, PLATFORM } from "./distribution.ts";
import { downloadSmall, shownUrl } from "./download.ts";
import { type Icon, loadIcon } from "./icons.ts";

const REGISTRY_BYTES = 16 * 1024 * 1024;
const SLOW_MS = 2000;
const REST_MS = 60_000;

const lenient = (schema: v.GenericSchema<string>) => v.fallback(v.optional(schema), undefined);

const Entry = v.object({
  id: AdapterId,
  name: words(100),
  version: words(100),
  description: lenient(text(2000)),
  icon: lenient(v.string()),
  distribution: Distribution,
});
export type Entry = v.InferOutput<typeof Entry>;
export type Registry = ReturnType<typeof createRegistry>;

/** The channel on which an entry runs, or why there is none. `command` is for the operator's own definitions. */
export function channelFor({ distribution }: Entry, platform = PLATFORM): { channel: Channel } | { reason: string } {
  const channel = bestChannel({ ...distribution, command: undefined }, platform);
  return channel ? { channel } : { reason: `No build available for this platform (${platform}).` };
}

/** The good entries of a registry's index. */
function readIndex(json: string, warn: (message: string) => void): Map<string, Entry> {
  const index: unknown = JSON.parse(json);
  if (!isRecord(index) || !Array.isArray(index.agents)) throw new Error('it has no list of "agents"');
  const entries = new Map<string, Entry>();
  const faults: string[] = [];
  for (const [place, given] of index.agents.entries()) {
    try {
      const entry = parse(Entry, given);
      if (!entries.has(entry.id)) entries.set(entry.id, entry);
    } catch (error) {
      faults.push(`entry ${place + 1} (${messageOf(error)})`);
    }
  }
  if (faults.length && !entries.size) throw new Error(`no entry is valid, starting with ${faults[0]}`);
  if (faults.length) warn(`Skipped in the ACP registry: ${faults.join("; ")}`);
  return entries;
}

/** The ACP registry. It is contacted only when asked, and its last good copy is kept in the home. */
export function createRegistry({ home, config, log, closing }: Context) {
  const path = join(home.root, "registry.json");
  const icons = new Map<string, Promise<Icon | undefined>>();
  let copy: Map<string, Entry> | undefined;
  let copyText: string | undefined;
  let slowUntil = 0;
  let fetching: Promise<{ entries: Entry[]; offline: boolean }> | undefined;

  function lastCopy(): Map<string, Entry> {
    try {
      copy ??= existsSync(path) ? readIndex(readText(path), () => undefined) : new Map();
    } catch (error) {
      log.warn(`Ignored the damaged ${path}`, messageOf(error));
      copy = new Map();
    }
    return copy;
  }

  async function fetchIndex(): Promise<void> {
    const json = new TextDecoder().decode(await downloadSmall(config.registryUrl, REGISTRY_BYTES, closing));
    if (json === copyText) return;
    try {
      copy = readIndex(json, log.warn);
    } catch (error) {
      const detail = `${shownUrl(config.registryUrl)} is not an ACP registry: ${messageOf(error)}. Check the setting registryUrl.`;
      throw new ParleyError("UPSTREAM_FAILED", detail);
    }
    icons.clear();
    writeAtomic(path, json);
    copyText = json;
  }

  async function fetchOrCopy(): NonNullable<typeof fetching> {
    const started = Date.now();
    try {
      await fetchIndex();
      return { entries: [...lastCopy().values()], offline: false };
    } catch (error) {
      if (!lastCopy().size) throw error;
      return { entries: [...lastCopy().values()], offline: true };
    } finally {
      slowUntil = Date.now() - started > SLOW_MS ? Date.now() + REST_MS : 0;
      fetching = undefined;
    }
  }

  const refresh = (): NonNullable<typeof fetching> => (fetching ??= fetchOrCopy());

  return {
    /** Today's entries, or the last good copy's when the registry cannot be read. */
    refresh,
    /** The last look was recent and took long. Checking several agents should not wait for each. */
    isSlow: (): boolean => Date.now() < slowUntil,
    /** An entry as of the last look. */
    known: (id: string | undefined): Entry | undefined => (id === undefined ? undefined : lastCopy().get(id)),

    /** An entry as of now, or else as of the last look. Undefined if the registry has never been reached. */
    async latest(id: string | undefined): Promise<Entry | undefined> {
      if (id === undefined) return undefined;
      return (await refresh().catch(() => undefined))?.entries.find((entry) => entry.id === id);
    },

    /** An icon that cannot be had costs its entry nothing else, and is tried again the next time. */
    icon({ id, icon }: Entry): Promise<Icon | undefined> {
      if (!icon) return Promise.resolve(undefined);
      const loading =
        icons.get(id) ??
        loadIcon(URL.parse(icon, config.registryUrl)?.href ?? icon, closing).catch(() => void icons.delete(id));
      icons.set(id, loading);
      return loading;
    },
  };
}
