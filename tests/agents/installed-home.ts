import { join } from "node:path";
import { CACHE } from "./install.ts";

/** The home into which the executable installs agents while there is a network. */
export const INSTALLED_HOME = join(CACHE, "parley-home");

export const INSTALLED = {
  "own-claude": "@agentclientprotocol/claude-agent-acp",
  "own-codex": "@agentclientprotocol/codex-acp",
};
