import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import type { ImportCounts } from "../bus/import/agentchatbus.ts";
import { ParleyError } from "../errors.ts";
import type { Cli } from "./context.ts";
import { plural } from "./output.ts";

function show({ out }: Cli, counts: ImportCounts): void {
  const added = [
    plural(counts.threads, "thread"),
    plural(counts.messages, "message"),
    plural(counts.edits, "edit"),
    plural(counts.reactions, "reaction"),
    plural(counts.templates, "template"),
  ];
  const isNews = counts.threads + counts.messages + counts.edits + counts.reactions + counts.templates > 0;
  if (isNews) out.print(`Imported ${added.join(", ")}.`);
  else if (!counts.states && !counts.attachments_found) out.print("Nothing new to import.");
  if (counts.attachments_found) out.print(`Imported ${plural(counts.attachments_found, "missing attachment")}.`);
  if (counts.states) out.print(`Changed the state of ${plural(counts.states, "thread")}.`);
  if (counts.messages_skipped)
    out.note(`Left out ${plural(counts.messages_skipped, "message")} whose thread is deleted, here or there.`);
  if (counts.attachments_lost)
    out.note(
      `${plural(counts.attachments_lost, "attachment")} could not be read. Import again with --uploads and the folder that holds the files.`,
    );
}

export function define(command: Command, cli: Cli): void {
  command
    .description("Bring over threads, messages, edits, reactions and templates. Starts the bus if none runs.")
    .argument("<database>", "AgentChatBus's bus-ts.db or bus.db. It is only read.")
    .option("--uploads <folder>", "The Python server's static/uploads folder, for its images.")
    .action(async (database: string, { uploads }: { uploads?: string }) => {
      if (!cli.url && !cli.env.PARLEY_URL && !statSync(database, { throwIfNoEntry: false })?.isFile())
        throw new ParleyError("NOT_FOUND", `${resolve(database)} is not a file. Name bus-ts.db or bus.db itself.`);
      const bus = await cli.client({ start: true });
      const paths = { path: resolve(database), uploads: uploads && resolve(uploads) };
      const counts = await bus.post<ImportCounts>("/api/imports/agentchatbus", paths);
      cli.out.result(counts, () => show(cli, counts));
    });
}
