import { ParleyError } from "../errors.ts";
import { isRecord } from "../input.ts";
import { readJsonc } from "../settings.ts";
import type { Channel } from "../store/schema/adapters.ts";
import { bestChannel, channelsOf, type Distribution, PLATFORM, readDistribution } from "./distribution.ts";
import type { PastedView } from "./views.ts";

/** A distribution, and what a whole registry entry around it says of its agent. */
export interface Pasted {
  distribution: Distribution;
  id?: string;
  name?: string;
  version?: string;
  description?: string;
  icon?: string;
}

function readPastedText(text: string): unknown {
  // Web pages indent with no-break spaces, Markdown adds a fence, and an entry copied out of a list brings its comma.
  const plain = text
    .replace(/^[^\S\r\n]+/gm, "")
    .replace(/^```.*/gm, "")
    .trimEnd()
    .replace(/,$/, "");
  try {
    return readJsonc(plain, "distribution");
  } catch (error) {
    throw error instanceof ParleyError ? new ParleyError(error.code, error.message, { field: "distribution" }) : error;
  }
}

/** Takes a bare distribution or a whole registry entry, as an object or as the text that a person pasted. */
export function readPasted(given: unknown): Pasted {
  const value = typeof given === "string" ? readPastedText(given) : given;
  if (!isRecord(value) || !isRecord(value.distribution)) return { distribution: readDistribution(value) };
  const carried = (["id", "name", "version", "description", "icon"] as const).flatMap((key) =>
    typeof value[key] === "string" && value[key].trim() ? [[key, value[key].trim()]] : [],
  );
  return { ...Object.fromEntries(carried), distribution: readDistribution(value.distribution) };
}

export function describePasted(given: unknown): PastedView {
  const { id, name, version, distribution } = readPasted(given);
  return { id, name, version, channels: channelsOf(distribution), channel: bestChannel(distribution) ?? null };
}

const windows = PLATFORM.startsWith("windows");

/** A starter for each channel. The binary's is for the machine that would install it. */
export const TEMPLATES: Record<Channel, Distribution> = {
  npx: { npx: { package: "@scope/agent-cli@1.0.0", args: ["--acp"], cmd: "agent-cli" } },
  uvx: { uvx: { package: "agent-cli==1.0.0", args: ["--acp"], cmd: "agent-cli" } },
  binary: {
    binary: {
      [PLATFORM]: {
        archive: `https://example.com/agent-${PLATFORM}.${windows ? "zip" : "tar.gz"}`,
        cmd: windows ? "./agent.exe" : "./agent",
        args: ["acp"],
      },
    },
  },
  command: { command: { cmd: "agent-cli", args: ["--acp"] } },
};
