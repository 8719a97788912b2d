import type { SlashCommand } from "../adapters/acp/card-types.ts";

const COMMAND = /^\s*(?:[@＠]\S+\s+)*(\/([\w:.-]+)(?:\s[\s\S]*)?)$/;

/**
 * The slash command that a message consists of, after any mentions. A seat that has not yet listed its commands is
 * given the benefit of the doubt.
 */
export function commandIn(content: string, commands: SlashCommand[]): string | undefined {
  const [, line, name] = content.match(COMMAND) ?? [];
  const isKnown = !commands.length || commands.some((command) => command.name.replace(/^\//, "") === name);
  return isKnown ? line?.trimEnd() : undefined;
}
