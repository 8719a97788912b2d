import type { Command } from "commander";
import type { StatusView } from "../routes/status.ts";
import type { Cli } from "./context.ts";

export function define(command: Command, cli: Cli): void {
  command
    .description("Say where the bus runs. Exits with 3 if none does.")
    .option("--start", "Start it in the background if none runs.")
    .action(async ({ start }: { start?: boolean }) => {
      const bus = await cli.client({ start });
      const status = await bus.get<StatusView>("/api/status");
      const { url } = await bus.locate();
      const where = status.home ? ` on ${status.home}, as process ${status.pid}` : "";
      cli.out.result({ url, ...status }, () => cli.out.print(`Parley ${status.version} is running at ${url}${where}.`));
    });
}
