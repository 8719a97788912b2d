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
  const run = async (source: string, body: object): Promise<HistoryCounts> =>
    (await cli.client({ start: true })).post<HistoryCounts>(`/api/imports/${source}`, body);
  const report = (counts: HistoryCounts): void => cli.out.result(counts, () => show(cli, counts));

  command
    .command("transcripts")
    .description("Make threads of Parley's or Codeg's ACP transcripts. Starts the bus if none runs.")
    .argument("<folder>", "Such as ~/.codeg/acp-transcripts. It is only read.")
    .action(async (folder: string) => report(await run("transcripts", { path: resolve(folder) })));

  command
    .command("sessions")
    .description("Make threads of the sessions that an agent remembers. Starts the bus if none runs.")
    .argument("<adapter>", "Such as claude.")
    .option("--folder <path>", "Only the sessions that were started in this folder.")
    .action(async (adapter: string, { folder }: { folder?: string }) => {
      cli.out.note("Loading each session takes a moment. If you interrupt it, run it again to go on.");
      const counts = await run("sessions", { adapter, folder: folder && resolve(folder) });
      if (folder || counts.turns + counts.unchanged + counts.skipped > 0) return report(counts);
      cli.out.note("It lists no session. Some agents list one folder at a time: trying this one (see --folder).");
      report(await run("sessions", { adapter, folder: resolve(".") }));
    });
}
