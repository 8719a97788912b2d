import type { Command } from "commander";
import type { Cli } from "./context.ts";
import * as agentChatBus from "./import-agentchatbus.ts";
import * as history from "./import-history.ts";

export function define(command: Command, cli: Cli): void {
  command.description("Bring in conversations from other programs.");
  agentChatBus.define(command.command("agentchatbus"), cli);
  history.define(command, cli);
}
