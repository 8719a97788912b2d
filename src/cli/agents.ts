import type { Command } from "commander";
import type { AdapterView, Preflight, RegistryEntryView, SessionOption } from "../adapters/views.ts";
import { ParleyError } from "../errors.ts";
import { formatBytes } from "../limits.ts";
import { changesOf, type DefinitionFlags, definitionOf, withDefinitionFlags } from "./agents-definition.ts";
import { defineMcp, defineSkills } from "./agents-extras.ts";
import { logIn } from "./agents-login.ts";
import { adapterPath, printPreflight, statusOf, versionsOf } from "./agents-report.ts";
import { type Client, withQuery } from "./client.ts";
import { type Cli, EXIT } from "./context.ts";
import { styled } from "./output.ts";

async function installWithProgress({ out }: Cli, bus: Client, id: string): Promise<AdapterView> {
  const done = new AbortController();
  const events = await bus.events(done.signal);
  async function report(): Promise<void> {
    let last = { step: "preparing", at: 0 };
    for await (const { type, payload } of events) {
      if (type !== "adapter.progress" || payload.id !== id || payload.step === "preparing") continue;
      const { step, text, bytes, total } = payload;
      if (step === last.step && Date.now() - last.at < 1000) continue;
      last = { step, at: Date.now() };
      const amount = [bytes, total].flatMap((each) => (each ? formatBytes(each) : [])).join(" of ");
      out.note(styled("dim", `${step} ${text ?? amount}`.trim()));
    }
  }
  const installed = bus.post<AdapterView>(`${adapterPath(id)}/install`).finally(() => done.abort());
  return (await Promise.all([installed, report()]))[0];
}

/** Checks each choice against what the agent offers, and gives an on/off option its type. */
function defaultsAmong(options: SessionOption[], changes: Record<string, string | null>): object {
  const typed = Object.entries(changes).map(([id, value]) => {
    if (value === null) return [id, null];
    const option = options.find((each) => each.id === id);
    const allowed = option ? (option.choices?.map((choice) => choice.value) ?? ["true", "false"]) : [];
    if (option && allowed.includes(value)) return [id, option.choices ? value : value === "true"];
    const offered = option ? allowed : options.map((each) => each.id);
    throw new ParleyError(
      "INVALID_ARGUMENT",
      `It does not offer ${id}=${value}. It has: ${offered.join(", ") || "no options"}.`,
    );
  });
  return Object.fromEntries(typed);
}

export function define(command: Command, cli: Cli): void {
  const { out } = cli;
  const connect = (): Promise<Client> => cli.client({ start: true });
  const about = (name: string, description: string): Command =>
    command.command(name).description(description).argument("<id>", "The agent's id.");
  const say = (adapter: AdapterView, text: string): void => out.result(adapter, () => out.print(text));
  const edit = async (id: string, changes: object): Promise<AdapterView> =>
    (await connect()).patch(adapterPath(id), changes);
  command.description("List, add, install, check and log in to the agents that Parley can launch.");

  command
    .command("list", { isDefault: true })
    .description("List the agents, built-in and custom.")
    .action(async () => {
      const all = await (await connect()).get<AdapterView[]>("/api/adapters");
      const rows = all.map((each) => [each.id, statusOf(each), each.installed_version ?? "", each.channel, each.name]);
      out.result(all, () => out.table(["ID", "STATUS", "VERSION", "VIA", "NAME"], rows));
    });

  command
    .command("search [words...]")
    .description("Search the ACP registry.")
    .action(async (words: string[]) => {
      const found = await (await connect()).get<RegistryEntryView[]>(
        withQuery("/api/registry", { q: words.join(" ") }),
      );
      const state = (entry: RegistryEntryView): string =>
        entry.added ? `added as ${entry.adapter}` : entry.available ? "" : "no build for this platform";
      const rows = found.map((entry) => [entry.id, entry.version, state(entry), entry.description.slice(0, 80)]);
      if (found[0]?.offline) out.note("The registry cannot be reached. This is its last good copy.");
      out.result(found, () => out.table(["ID", "VERSION", "STATUS", "ABOUT"], rows, "No agent matches."));
    });

  withDefinitionFlags(about("add", "Add the registry's agent of this id, or one that the flags describe."))
    .option("--from <registry id>", "Add this entry of the registry under another id.")
    .action(async (id: string, words: string[], flags: DefinitionFlags & { from?: string }) => {
      const body = definitionOf(flags, words);
      const registry_id = flags.from ?? (body.distribution ? undefined : id);
      const added = await (await connect()).post<AdapterView>("/api/adapters", { ...body, id, registry_id });
      const next = added.launchable ? "check" : added.installable && "install";
      say(added, `Added ${added.id}. ${next ? `Next: parley agents ${next} ${added.id}` : added.problem}`);
    });

  withDefinitionFlags(about("edit", "Change a custom agent. Its id stays.")).action(
    async (id: string, words: string[], flags: DefinitionFlags) => {
      const { distribution } = await (await connect()).get<AdapterView>(adapterPath(id));
      say(await edit(id, definitionOf(flags, words, distribution)), `Saved ${id}.`);
    },
  );

  about("show", "Show an agent's definition and versions.").action(async (id: string) => {
    const adapter = await (await connect()).post<AdapterView>(`${adapterPath(id)}/versions`);
    out.result(adapter, () => {
      out.print(styled("bold", `${adapter.name} (${adapter.id})`), "  ", statusOf(adapter), `, via ${adapter.channel}`);
      const lines = [
        adapter.description,
        versionsOf(adapter),
        adapter.problem,
        JSON.stringify(adapter.distribution, null, 2),
      ];
      for (const line of lines) if (line) out.print(line);
    });
  });

  about("remove", "Remove a custom agent. Its history stays.")
    .option("--delete-history", "Also delete its recorded conversation history.")
    .action(async (id: string, { deleteHistory }: { deleteHistory?: boolean }) => {
      await (await connect()).delete(withQuery(adapterPath(id), { delete_history: deleteHistory }));
      out.result({ removed: id }, () => out.print(`Removed ${id}.`));
    });

  about("enable", "Offer an agent again.").action(async (id: string) =>
    say(await edit(id, { enabled: true }), `Enabled ${id}.`),
  );
  about("disable", "Offer an agent nowhere.").action(async (id: string) =>
    say(await edit(id, { enabled: false }), `Disabled ${id}.`),
  );

  about("install", "Install an agent into Parley's home, or upgrade it.")
    .alias("upgrade")
    .action(async (name: string) => {
      const bus = await connect();
      const { id } = await bus.get<AdapterView>(adapterPath(name));
      const adapter = await installWithProgress(cli, bus, id);
      say(
        adapter,
        `Installed ${[id, adapter.installed_version].filter(Boolean).join(" ")}. Next: parley agents check ${id}`,
      );
    });

  about("uninstall", "Delete Parley's copy of an agent.").action(async (id: string) => {
    const adapter = await (await connect()).post<AdapterView>(`${adapterPath(id)}/uninstall`);
    say(adapter, `Parley has no copy of ${id} now.${adapter.launchable ? " The one on this machine stays." : ""}`);
  });

  about("check", "Start an agent as a thread would, and report each step.").action(async (id: string) => {
    const result = await (await connect()).post<Preflight>(`${adapterPath(id)}/check`);
    out.result(result, () => printPreflight(out, result));
    if (!result.ok) process.exitCode = EXIT.failed;
  });

  about("login", "Log in by one of the agent's own methods.")
    .argument("[method]", "Which one. It asks if there are several.")
    .action(async (id: string, method?: string) => logIn(cli, await connect(), id, method));

  about("env", "Set an agent's environment variables, or list their names.")
    .argument("[variables...]", "NAME=value, or NAME to take the value from this shell.")
    .option("--unset <names...>", "Remove variables.")
    .action(async (id: string, pairs: string[], { unset }: { unset?: string[] }) => {
      const names = Object.keys((await edit(id, { env: changesOf(pairs, unset, cli.env) })).env);
      out.result(names, () => out.print(names.join("\n") || `${id} has no variables.`));
    });

  about("defaults", "List or set the mode, model and options that an agent's new seats start with.")
    .argument("[choices...]", "option=value, such as model=large.")
    .option("--unset <options...>", "Remove defaults.")
    .action(async (id: string, pairs: string[], { unset }: { unset?: string[] }) => {
      const options = await (await connect()).get<SessionOption[]>(`${adapterPath(id)}/options`);
      const { defaults } = await edit(id, { defaults: defaultsAmong(options, changesOf(pairs, unset)) });
      const rows = options.map(({ id, choices }) => [
        id,
        String(defaults[id] ?? ""),
        choices?.map(({ value }) => value).join(", ") ?? "true, false",
      ]);
      out.result({ defaults, options }, () => out.table(["OPTION", "DEFAULT", "CHOICES"], rows));
    });

  defineSkills(command.command("skills"), cli, connect);
  defineMcp(command.command("mcp"), cli, connect);
}
