import * as v from "valibot";
import { whole, words } from "./input.ts";

export const POLICIES = ["workspace", "ask", "read-only", "allow"] as const;
export type Policy = (typeof POLICIES)[number];

interface Kind<Value> {
  schema: v.GenericSchema<Value>;
  /** Completes "it must be …" in an error. */
  allowed: string;
}

export interface Setting<Value = unknown> extends Kind<Value> {
  fallback: Value;
  about: string;
  /** Also read from `AGENTCHATBUS_<NAME>`. */
  shared?: true;
  /** Takes effect at the next start. */
  restart?: true;
  /** Never shown once set, and kept from seats' environments. */
  secret?: true;
}

const flag: Kind<boolean> = { schema: v.boolean(), allowed: "true or false" };
const line: Kind<string> = { schema: v.string(), allowed: "text" };
const name: Kind<string> = { schema: words(100), allowed: "text of 1 to 100 characters" };
const count = (min: number, max: number): Kind<number> => ({
  schema: whole(min, max),
  allowed: `a whole number from ${min} to ${max}`,
});
const seconds = (max = 86_400): Kind<number> => ({
  schema: v.pipe(v.number(), v.gtValue(0), v.maxValue(max)),
  allowed: `a number of seconds above 0, at most ${max}`,
});
const minutes: Kind<number> = {
  schema: v.pipe(v.number(), v.minValue(0)),
  allowed: "a number of minutes, or 0 for never",
};
const isWebUrl = (url: string): boolean => /^https?:$/.test(URL.parse(url)?.protocol ?? "");
const url: Kind<string> = { schema: v.pipe(v.string(), v.check(isWebUrl)), allowed: "an http or https URL" };
const urlOrNone: Kind<string> = { schema: v.union([v.literal(""), url.schema]), allowed: `${url.allowed}, or empty` };
const policy: Kind<Policy> = { schema: v.picklist(POLICIES), allowed: `one of ${POLICIES.join(", ")}` };

function setting<Value>(
  kind: Kind<Value>,
  fallback: NoInfer<Value>,
  about: string,
  traits: Pick<Setting, "shared" | "restart" | "secret"> = {},
): Setting<Value> {
  return { ...kind, fallback, about, ...traits };
}

const shared = true;
const restart = true;

/** Every setting. `rateLimit` is `--rate-limit`, `PARLEY_RATE_LIMIT`, `rateLimit` in the file and `rate_limit` in REST. */
export const SETTINGS = {
  host: setting(name, "127.0.0.1", "Address to listen on.", { shared, restart }),
  port: setting(count(0, 65_535), 39_765, "Port to listen on; 0 takes a free one.", { shared, restart }),
  openBrowser: setting(flag, true, "Open the console when a new home is first started in a terminal.", { restart }),
  language: setting(name, "English", "Language that agents are asked to write, unless their URL has ?lang=."),
  rateLimit: setting(count(0, 1_000_000), 60, "Posts a minute by one agent; 0 turns the limit off.", { shared }),
  heartbeatTimeout: setting(seconds(), 60, "Seconds without a call after which an agent shows as offline.", { shared }),
  waitTimeout: setting(seconds(3600), 50, "Seconds that msg_wait lasts when it has no timeout_ms.", { shared }),
  threadTimeout: setting(minutes, 0, "Minutes without a message after which a thread closes; 0 for never.", { shared }),
  seqTolerance: setting(count(0, 100), 0, "Unread messages that a post may miss without being refused.", { shared }),
  contentFilterEnabled: setting(flag, true, "Refuse posts that hold a secret key, and mask keys in seats' answers.", {
    shared,
  }),
  cursorAgentCommand: setting(line, "", "Command that starts Cursor's CLI, if it is not on PATH.", { shared }),
  copilotCommand: setting(line, "", "Command that starts Copilot's CLI, if it is not on PATH.", { shared }),
  registryUrl: setting(
    url,
    "https://cdn.agentclientprotocol.com/registry/v1/latest/registry.json",
    "Address of the ACP registry's index.",
  ),
  unpackLimit: setting(count(1, 65_536), 2048, "MiB that one downloaded agent may unpack to."),
  permissions: setting(policy, "workspace", "Permission policy of a new seat."),
  turnLimit: setting(count(1, 10_000), 12, "Turns without a word from the operator after which a thread pauses."),
  permissionTimeout: setting(seconds(), 900, "Seconds after which an unanswered permission is rejected."),
  seatIdleTimeout: setting(seconds(), 600, "Seconds after which an idle seat gives up its process."),
  handshakeTimeout: setting(seconds(), 60, "Seconds that an agent has to start and open its session."),
  silenceTimeout: setting(
    seconds(),
    600,
    "Seconds of silence, with nothing waiting on the operator, after which a turn fails.",
  ),
  quietTimeout: setting(seconds(), 3, "Seconds of quiet that end a turn whose reply had no stop reason."),
  delegation: setting(flag, false, "Let agents delegate tasks to other agents."),
  feedback: setting(flag, false, "Let agents read what the operator writes during their turn."),
  ask: setting(flag, true, "Let agents ask the operator questions."),
  lookup: setting(flag, true, "Let agents read a digest of another thread."),
  delegationDepth: setting(count(1, 10), 2, "How many levels deep tasks may be delegated."),
  delegationConcurrency: setting(count(1, 64), 4, "Delegated tasks that may run at once."),
  webhookUrl: setting(urlOrNone, "", "URL to notify when a decision opens or a thread goes quiet or is done.", {
    secret: true,
  }),
  webhookQuietTimeout: setting(
    seconds(),
    60,
    "Seconds without work after which the webhook reports a thread as quiet.",
  ),
};

export type SettingName = keyof typeof SETTINGS;

/** The values in force. `PUT /api/settings` changes this object in place, so read a value when it is needed. */
export type Config = { [Name in SettingName]: (typeof SETTINGS)[Name]["fallback"] };

export const SETTING_NAMES = Object.keys(SETTINGS) as SettingName[];

export const snakeName = (name: SettingName): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
export const flagName = (name: SettingName): string => `--${snakeName(name).replaceAll("_", "-")}`;
export const envName = (name: SettingName, prefix = "PARLEY"): string => `${prefix}_${snakeName(name).toUpperCase()}`;
