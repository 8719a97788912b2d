import type { Command } from "commander";
import type { SearchHit, SearchResults } from "../bus/search.ts";
import { wholeNumber } from "./arguments.ts";
import { withQuery } from "./client.ts";
import type { Cli } from "./context.ts";
import { findThread } from "./find-thread.ts";
import { localTime, oneLine, type Piece, styled } from "./output.ts";

function highlighted({ snippet, highlights }: SearchHit): Piece[] {
  const cuts = [0, ...highlights.flat()];
  return cuts.map((cut, at) => {
    const text = snippet.slice(cut, cuts[at + 1]);
    return at % 2 ? styled("yellow", text) : text;
  });
}

export function define(command: Command, cli: Cli): void {
  command
    .description("Search messages, best match first.")
    .argument("<query...>", 'Words in any order, "a phrase", prefix*')
    .option("-t, --thread <thread>", "Only this thread, by id or name.")
    .option("-n, --limit <count>", "How many to print, at most 200.", wholeNumber, 20)
    .action(async (words: string[], { thread, limit }: { thread?: string; limit: number }) => {
      const bus = await cli.client();
      const scope = thread === undefined ? undefined : await findThread(bus, thread);
      const path = withQuery("/api/search", { q: words.join(" "), thread_id: scope?.id, limit });
      const { results } = await bus.get<SearchResults>(path);
      cli.out.result(results, () => {
        if (!results.length) cli.out.note("Nothing matches.");
        for (const hit of results) {
          const details = styled("dim", `  ${oneLine(hit.author)}, ${localTime(hit.created_at)}`);
          cli.out.print(styled("cyan", hit.message_id), "  ", styled("bold", oneLine(hit.thread_topic)), details);
          cli.out.print("  ", ...highlighted(hit));
        }
      });
    });
}
