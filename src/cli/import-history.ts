import { resolve } from "node:path";
import type { Command } from "commander";
import type { HistoryCounts } from "../team/history/importer.ts";
import type { Cli } from "./context.ts";
import { plural } from "./output.ts";

function show({ out }: Cli, { threads, turns, unchanged, skipped, problems }: HistoryCounts): void {
  out.print(
    turns ? `Imported ${plural(turns, "turn")}, with ${plural(threads, "new thread")}.` : "Nothing new to import.",
  );
  if (unchanged) out.print(`Already here: ${plural(unchanged, "session")}.`);
  for (const { name, reason } of problems) out.note(`Left out ${name}: ${reason}`);
  if (skipped > problems.length) out.note(`Left out ${skipped - problems.length} more.`);
}

/** Adds its two commands to `parley import`. */
export function define(command: Command, cli: Cli): void {
  async function run(source: string, body: object): Promise<void> {
    const bus = await cli.client({ start: true });
    const counts = await bus.post<HistoryCounts>(`/api/imports/${source}`, body);
    cli.out.result(counts, () => show(cli, counts));
  }

  command
    .command("transcripts")
    .description("Make threads of Parley's or Codeg's ACP transcripts. Starts the bus if none runs.")
    .argument("<folder>", "Such as ~/.codeg/acp-transcripts. It is only read.")
    .action((folder: string) => run("transcripts", { path: resolve(folder) }));

  command
    .command("sessions")
    .description("Make threads of the sessions that an agent remembers. Starts the bus if none runs.")
    .argument("<adapter>", "Such as claude.")
    .option("--folder <path>", "Only the sessions that were started in this folder.")
    .action((adapter: string, { folder }: { folder?: string }) => {
      if (!cli.json) cli.out.note("Loading each session takes a moment. If you interrupt it, run it again to go on.");
      return run("sessions", { adapter, folder: folder && resolve(folder) });
    });
}
