import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { codeOf, messageOf, ParleyError } from "../errors.ts";
import { findHome, localUrl } from "../home.ts";
import { SELF } from "../self.ts";
import { loadSettings } from "../settings.ts";
import { type EndpointFlags, endpointFlags, mcpPath } from "./arguments.ts";
import { Unreachable } from "./client.ts";
import { putServer } from "./client-config.ts";
import { JSONC, TOML } from "./config-formats.ts";
import type { Cli } from "./context.ts";
import { MCP_CLIENTS, type McpClient, type Way } from "./mcp-clients.ts";

interface Flags extends EndpointFlags {
  stdio?: boolean;
  token?: string;
  project?: boolean;
  file?: string;
  print?: boolean;
}

const ENTRY = "parley";
const plain = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");

/** Where the bus is, or where it will be once it is started. */
async function addressOf(cli: Cli): Promise<string> {
  try {
    return (await (await cli.client()).locate()).url;
  } catch (error) {
    const { host, port } = loadSettings(cli.home, cli.env).config;
    if (!(error instanceof Unreachable) || !port) throw error;
    return localUrl(host, port);
  }
}

async function wayOf(cli: Cli, flags: Flags): Promise<Way> {
  const { lang, tools } = flags;
  const token = flags.token?.trim().replace(/^bearer\s+/i, "");
  // Told by its form, since another machine's operator token is not known here. Clients fill in a `$` variable.
  if (token !== undefined && !/^(chat_\w+|\$\S+)$/.test(token))
    throw new ParleyError(
      "FORBIDDEN",
      'This is not a chat token, and agents never get the operator\'s. "parley token create" makes one for them.',
    );
  if (!flags.stdio)
    return {
      url: (await addressOf(cli)) + mcpPath(flags),
      ...(token && { headers: { Authorization: `Bearer ${token}` } }),
    };
  // Clients give their servers little of the environment, so what it says goes into flags.
  const isUsualHome = cli.home.root === findHome({ ...cli.env, PARLEY_HOME: undefined }).root;
  const passed = { home: !isUsualHome && cli.home.root, url: cli.url ?? cli.env.PARLEY_URL, lang, tools };
  const [command = "", ...args] = SELF;
  return {
    command,
    args: [...args, "stdio", ...Object.entries(passed).flatMap(([name, value]) => (value ? [`--${name}`, value] : []))],
  };
}

async function connect(cli: Cli, client: McpClient, flags: Flags): Promise<void> {
  const file = resolve(flags.file ?? (flags.project ? client.projectFile : client.userFile(cli.env)));
  const format = client.projectFile.endsWith(".toml") ? TOML : JSONC;
  const entry = client.entry(await wayOf(cli, flags));
  const path: [string, string] = [client.section, ENTRY];
  if (flags.print) return cli.out.result({ file, entry }, () => cli.out.print(format.set("", path, entry).trimEnd()));
  try {
    const { change, removed } = putServer(file, format, path, entry);
    const said = { added: "Added Parley to", updated: "Updated Parley in", unchanged: "Parley is already in" }[change];
    const next = change === "unchanged" ? "" : ` Restart ${client.name} if it is running.`;
    cli.out.result({ file, change, removed, entry }, () => {
      cli.out.print(`${said} ${file}.${next}`);
      if (removed.length) cli.out.note(`Removed ${removed.join(", ")}, which belonged to the old connection.`);
    });
  } catch (error) {
    const why =
      error instanceof ParleyError ? error.message : `Cannot change ${file} (${codeOf(error) ?? messageOf(error)}).`;
    throw new ParleyError("CONFLICT", `${why} It is left untouched; --print shows what to add by hand.`);
  }
}

export function define(command: Command, cli: Cli): void {
  const ids = Object.keys(MCP_CLIENTS).join(", ");
  endpointFlags(command)
    .description("Add the bus to an MCP client's settings, and keep the rest of the file as it is.")
    .argument("<client>", `One of ${ids}.`)
    .option("--stdio", 'Connect through "parley stdio", which starts the bus when it is needed.')
    .addOption(new Option("--token <token>", "A chat token, for a bus on another machine.").conflicts("stdio"))
    .option("--project", "Use the settings of the project in this folder, not the user's.")
    .addOption(new Option("--file <path>", "Use this settings file.").conflicts("project"))
    .option("--print", "Only print the entry.")
    .action((name: string, flags: Flags) => {
      const found = Object.entries(MCP_CLIENTS).find(([id, client]) => [id, plain(client.name)].includes(plain(name)));
      return found
        ? connect(cli, found[1], flags)
        : command.error(`error: unknown client '${name}'; use one of ${ids}`);
    });
}
