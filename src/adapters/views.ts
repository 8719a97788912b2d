import type { Channel } from "../store/schema/adapters.ts";
import type { Definition } from "./definition.ts";
import type { Distribution } from "./distribution.ts";

export type { Channel };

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
  step: "downloading" | "unpacking" | "installing";
  /** The installer's latest line. */
  text?: string;
  bytes?: number;
  total?: number;
}

export interface AdapterEvents {
  "adapter.changed": { id: string };
  "adapter.removed": { id: string; delete_history: boolean };
  "adapter.logged_in": { id: string };
  "adapter.progress": { id: string } & InstallProgress;
}
