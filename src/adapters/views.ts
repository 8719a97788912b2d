import type { Channel } from "../store/schema/adapters.ts";
import type { SessionOption } from "./acp/card-types.ts";
import type { Definition } from "./definition.ts";
import type { Distribution } from "./distribution.ts";

export type { Channel, SessionOption };

export interface AdapterView {
  id: string;
  name: string;
  description: string;
  source: Definition["source"];
  custom: boolean;
  /** A disabled adapter is offered nowhere. */
  enabled: boolean;
  /** A data URL. Show it only as an image or a CSS mask, where no SVG can run script. */
  icon: string | null;
  /** The icon has one colour, and is drawn in the text's. */
  icon_mono: boolean;
  version: string | null;
  /** Values in its `env` read `(hidden)`, unless they came from the registry. */
  distribution: Distribution;
  channel: Channel;
  /** Whose copy would run: Parley's own, one that the user installed, or none. */
  install: "managed" | "system" | null;
  installable: boolean;
  installed_version: string | null;
  /** The registry's version, as of the last look. Always null for a manual adapter. */
  remote_version: string | null;
  upgradable: boolean;
  /** The install that is running now. */
  progress: InstallProgress | null;
  launchable: boolean;
  /** Why it cannot launch, and what to do. */
  problem: string | null;
  /** Its program runs on another machine. */
  remote: boolean;
  version_probe: string | null;
  /** Every value reads `(hidden)`. */
  env: Record<string, string>;
  defaults: Record<string, string | boolean>;
  shared_skills: boolean;
  skills_dir: string | null;
}

export interface InstallProgress {
  step: "preparing" | "downloading" | "unpacking" | "installing";
  /** The installer's latest line. */
  text?: string;
  bytes?: number;
  total?: number;
}

export interface RegistryEntryView {
  id: string;
  name: string;
  description: string;
  version: string;
  /** You have it already, as the adapter named in `adapter`. */
  added: boolean;
  adapter: string | null;
  /** It runs on the bus's platform, via `channel`. If not, `reason` says so. */
  available: boolean;
  channel: Channel | null;
  reason: string | null;
  has_icon: boolean;
  /** The registry could not be read, and this is from the last good copy. */
  offline: boolean;
}

export type IconView = Pick<AdapterView, "icon" | "icon_mono">;

/** What a pasted distribution or registry entry holds. */
export interface PastedView {
  id?: string;
  name?: string;
  version?: string;
  channels: Channel[];
  /** The one that runs here, if any does. */
  channel: Channel | null;
}

export interface TemplatesView {
  platform: string;
  templates: Record<Channel, Distribution>;
}

export interface Check {
  id: "platform" | "runtime" | "install" | "handshake" | "login";
  /** `skip` follows a failure that leaves nothing to try. */
  status: "pass" | "fail" | "skip";
  ok: boolean;
  detail: string;
}

export interface Preflight {
  ok: boolean;
  checks: Check[];
  adapter: AdapterView;
}

export interface AuthMethodView {
  id: string;
  name: string;
  description: string;
  /** It needs a terminal: `parley agents login`. */
  terminal: boolean;
}

/** The events of a login that runs in a terminal, in this order. */
export type TerminalEvent = { terminal_id: string } | { output: string } | { exit_code: number };

export interface McpServerView {
  name: string;
  type: "stdio" | "http" | "sse";
  command?: string;
  args?: string[];
  url?: string;
  /** Every value of `env` and `headers` reads `(hidden)`. */
  env?: Record<string, string>;
  headers?: Record<string, string>;
  /** The adapters whose seats are given it. */
  adapters: string[];
}

export interface SkillView {
  name: string;
  description: string;
  /** What agents will find wrong with its SKILL.md. */
  problem: string | null;
}

export interface PackView {
  name: string;
  source: string | null;
  skills: SkillView[];
}

/** What became of a pack's old files. */
export interface KeptView {
  /** Where they are now, if they had been edited or had no source. Otherwise they were deleted. */
  kept: string | null;
}

export interface SkillCell {
  /** `shared`: not linked in the agent's own folder, but in the shared store, which it reads too. */
  state: "linked" | "unlinked" | "shared" | "blocked";
  path: string;
  /** What is in the way. */
  detail?: string;
}

export interface MatrixView extends Omit<PackView, "skills"> {
  agents: { id: string; name: string; folder: string; launchable: boolean; custom: boolean }[];
  skills: (SkillView & { cells: Record<string, SkillCell> })[];
}

export interface AdapterEvents {
  "skills.changed": { pack: string };
  "mcp_servers.changed": { name: string };
  "adapter.changed": { id: string };
  "adapter.removed": { id: string; delete_history: boolean };
  "adapter.logged_in": { id: string };
  "adapter.progress": { id: string } & InstallProgress;
}
