import type { Command } from "commander";
import { openBrowser } from "./browser.ts";
import type { Cli } from "./context.ts";
import { findThread } from "./find-thread.ts";

export function define(command: Command, cli: Cli): void {
  command
    .description("Open the console, signed in as the operator. Starts the bus if none runs.")
    .argument("[thread]", "Open this thread, by id or name.")
    .option("--print", "Only print the link.")
    .action(async (name: string | undefined, { print }: { print?: boolean }) => {
      const bus = await cli.client({ start: true });
      const page = name === undefined ? "/" : `/threads/${(await findThread(bus, name)).id}`;
      const { code } = await bus.post<{ code: string }>("/api/sign-in/links");
      // The bus's own idea of its address is wrong behind a proxy or a tunnel.
      const url = `${(await bus.locate()).url}${page}#sign-in=${encodeURIComponent(code)}`;
      const opened = !print && !cli.json && openBrowser(url, cli.env);
      cli.out.result({ url }, () => {
        cli.out.print(url);
        cli.out.note(
          `${opened ? "Opening it in your browser. " : ""}The link signs one browser in, within 10 minutes.`,
        );
      });
    });
}
