import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import type { KeptView, MatrixView, McpServerView, PackView, SkillCell } from "../adapters/views.ts";
import { changesOf } from "./agents-definition.ts";
import type { Client } from "./client.ts";
import type { Cli } from "./context.ts";
import { plural, styled } from "./output.ts";

type Connect = () => Promise<Client>;

const pathOf = (root: string, ...parts: string[]): string => [root, ...parts.map(encodeURIComponent)].join("/");

export function defineSkills(command: Command, { out }: Cli, connect: Connect): void {
  const skillsPath = (...parts: string[]): string => pathOf("/api/skills", ...parts);
  const whereKept = ({ kept }: Partial<KeptView>): string => (kept ? `\nYour own version is kept in ${kept}` : "");
  const sayPack = (pack: PackView & Partial<KeptView>): void =>
    out.result(pack, () => out.print(`${pack.name}: ${plural(pack.skills.length, "skill")}${whereKept(pack)}`));
  command.description("Keep packs of skills, and link them into agents' folders.");

  command
    .command("list", { isDefault: true })
    .description("List each skill and the agents that have it.")
    .action(async () => {
      const bus = await connect();
      const names = (await bus.get<PackView[]>(skillsPath())).map(({ name }) => name);
      const packs = await Promise.all(names.map((name) => bus.get<MatrixView>(skillsPath(name))));
      const having = (cells: Record<string, SkillCell>, state: SkillCell["state"]): string =>
        Object.keys(cells)
          .filter((id) => cells[id]?.state === state)
          .join(", ");
      const rows = packs.flatMap((pack) =>
        pack.skills.map(({ name, cells, problem, description }) => [
          pack.name,
          name,
          having(cells, "linked"),
          styled("yellow", having(cells, "blocked")),
          problem ? styled("yellow", problem) : description.slice(0, 60),
        ]),
      );
      out.result(packs, () =>
        out.table(
          ["PACK", "SKILL", "LINKED", "BLOCKED", "ABOUT"],
          rows,
          'No skills. "parley agents skills add <folder or git URL>" adds a pack.',
        ),
      );
    });

  command
    .command("add <source> [name]")
    .description("Add a pack from a folder or a git URL.")
    .action(async (source: string, name?: string) =>
      sayPack(
        await (await connect()).post(skillsPath(), { name, source: existsSync(source) ? resolve(source) : source }),
      ),
    );

  command
    .command("update <pack>")
    .description("Copy a pack from its source again.")
    .action(async (pack: string) => sayPack(await (await connect()).post(skillsPath(pack, "update"))));

  command
    .command("remove <pack>")
    .description("Remove a pack and its links.")
    .action(async (pack: string) => {
      const old = await (await connect()).delete<KeptView>(skillsPath(pack));
      out.result({ removed: pack, ...old }, () => out.print(`Removed ${pack}.${whereKept(old)}`));
    });

  for (const [name, verb, description] of [
    ["link", "put", "Link a skill into agents' folders."],
    ["unlink", "delete", "Remove those links."],
  ] as const) {
    command
      .command(`${name} <pack> <skill> <agents...>`)
      .description(description)
      .action(async (pack: string, skill: string, agents: string[]) => {
        const bus = await connect();
        const cells: SkillCell[] = [];
        for (const agent of agents) cells.push(await bus[verb](skillsPath(pack, skill, agent)));
        out.result(cells, () => out.print(cells.map(({ path, state }) => `${path}: ${state}`).join("\n")));
      });
  }
}

interface ServerFlags {
  agents?: string;
  env?: string[];
  header?: string[];
  sse?: boolean;
}

export function defineMcp(command: Command, { out, env }: Cli, connect: Connect): void {
  const serversPath = (...parts: string[]): string => pathOf("/api/mcp-servers", ...parts);
  const repeated = (value: string, before: string[] = []): string[] => [...before, value];
  const sayServer = (server: McpServerView): void =>
    out.result(server, () => out.print(`${server.name} is given to ${server.adapters.join(", ") || "no agent"}.`));
  command.description("Define further MCP servers, and give them to agents.");

  command
    .command("list", { isDefault: true })
    .description("List the servers.")
    .action(async () => {
      const servers = await (await connect()).get<McpServerView[]>(serversPath());
      const rows = servers.map(({ name, adapters, url, command, args = [] }) => [
        name,
        adapters.join(", "),
        url ?? [command, ...args].join(" "),
      ]);
      out.result(servers, () =>
        out.table(["NAME", "AGENTS", "SERVER"], rows, 'No servers. "parley agents mcp add" defines one.'),
      );
    });

  command
    .command("add <name>")
    .description("Define a server.")
    .argument("<server...>", "A URL, or after -- a command and its arguments.")
    .option("--agents <ids>", "The agents that get it, separated by commas.")
    .option("--env <NAME=value>", "A variable for the command. It can be repeated.", repeated)
    .option("--header <Name=value>", "A header for the URL. It can be repeated.", repeated)
    .option("--sse", "The URL speaks HTTP+SSE.")
    .action(async (name: string, [first = "", ...args]: string[], flags: ServerFlags) => {
      const headers = changesOf(flags.header?.map((header) => header.replace(/^([\w-]+):\s*/, "$1=")));
      const how = /^https?:/i.test(first)
        ? { url: first, type: flags.sse ? "sse" : "http", headers }
        : { command: first, args, env: changesOf(flags.env, [], env) };
      const adapters = flags.agents?.split(/[\s,]+/).filter(Boolean);
      sayServer(await (await connect()).post(serversPath(), { name, adapters, ...how }));
    });

  command
    .command("assign <name> [agents...]")
    .description("Give a server to exactly these agents.")
    .action(async (name: string, adapters: string[]) =>
      sayServer(await (await connect()).patch(serversPath(name), { adapters })),
    );

  command
    .command("remove <name>")
    .description("Remove a server.")
    .action(async (name: string) => {
      await (await connect()).delete(serversPath(name));
      out.result({ removed: name }, () => out.print(`Removed ${name}.`));
    });
}
