import * as v from "valibot";
import type { Channel, Installed, SystemInstall } from "../store/schema/adapters.ts";
import type { Distribution } from "./distribution.ts";
import type { Icon } from "./icons.ts";
import type { Dialect } from "./launch.ts";
import type { Variables } from "./variables.ts";

/** It names folders too. */
export const AdapterId = v.pipe(
  v.string(),
  v.regex(/^[\w-][\w.-]{0,63}$/, "must be 1 to 64 letters, digits, -, _ and ., and cannot begin with a dot"),
);

/** What an ACP program is and how it is had. Built-in and custom adapters differ only in where this is kept. */
export interface Definition {
  name: string;
  description?: string;
  source: "built_in" | "registry" | "manual";
  /** Its entry in the ACP registry, which tells the newest version. */
  registryId?: string;
  version?: string;
  distribution: Distribution;
  channel: Channel;
  icon?: Icon;
  versionProbe?: string;
  /** It reads `~/.agents/skills`. */
  sharedSkills?: boolean;
  skillsDir?: string;
  /** Its program runs on another machine. Unset, this is so when the command is ssh. */
  remote?: boolean;
  aliases?: string[];
  /** Other names that its program has on PATH. */
  otherCommands?: string[];
  /** The setting that says where its program is. */
  commandSetting?: "cursorAgentCommand" | "copilotCommand";
  dialect?: Dialect;
}

/** What the operator and the installer have added to a definition. */
export interface AdapterState {
  enabled: boolean;
  env: Variables;
  defaults: Record<string, string | boolean>;
  installed: Installed | null;
  system: SystemInstall | null;
}

export interface Adapter extends AdapterState {
  id: string;
  definition: Definition;
}
