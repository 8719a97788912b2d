import type { Command } from "commander";
import { wholeNumber } from "./arguments.ts";
import type { Cli } from "./context.ts";
import { listThreads } from "./find-thread.ts";
import { localTime, styled } from "./output.ts";

interface Flags {
  status?: string;
  all?: boolean;
  limit: number;
}

export function define(command: Command, cli: Cli): void {
  command
    .description("List threads, the most recently active first.")
    .argument("[text]", "Only threads whose topic holds this text.")
    .option("--status <state>", "Only threads in this state.")
    .option("-a, --all", "Include archived threads.")
    .option("-n, --limit <count>", "How many to list; 0 for all.", wholeNumber, 50)
    .action(async (topic: string | undefined, { status, all, limit }: Flags) => {
      const query = { topic, status, include_archived: all };
      const { threads, total } = await listThreads(await cli.client(), query, limit || Infinity);
      cli.out.result(threads, () => {
        cli.out.table(
          ["ID", "STATE", "MESSAGES", "ACTIVE", "TOPIC"],
          threads.map((thread) => [
            styled("cyan", thread.id),
            thread.paused ? styled("yellow", "paused") : thread.status,
            String(thread.latest_seq),
            localTime(thread.updated_at),
            thread.topic,
          ]),
          'No threads. "parley post --create <topic> <text>" starts one.',
        );
      });
      if (threads.length < total) cli.out.note(`These are ${threads.length} of ${total}; --limit 0 lists them all.`);
    });
}
