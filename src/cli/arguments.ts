import { type Command, InvalidArgumentError, Option } from "commander";
import { withQuery } from "./client.ts";

/** Reads a flag's value as a count. */
export function wholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError("It must be a whole number.");
}

export interface EndpointFlags {
  lang?: string;
  tools?: "core" | "all";
}

/** Adds the flags that stand for an MCP endpoint's query. */
export function endpointFlags(command: Command): Command {
  return command
    .option("--lang <language>", "The language that agents are asked to write.")
    .addOption(new Option("--tools <set>", "List only the tools that a conversation needs.").choices(["core", "all"]));
}

export const mcpPath = ({ lang, tools }: EndpointFlags): string =>
  withQuery("/mcp", { lang, tools: tools === "core" ? tools : undefined });
