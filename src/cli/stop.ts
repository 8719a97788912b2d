import type { Command } from "commander";
import { ParleyError } from "../errors.ts";
import type { Cli } from "./context.ts";
import { findLocalBus, isLocked } from "./local-bus.ts";

const STOP_MS = 60_000;

export function define(command: Command, cli: Cli): void {
  command.description("Stop the bus that runs on the home, and wait until it has.").action(async () => {
    if (cli.url) command.error("error: stop works on a home, not on --url");
    const { home, out } = cli;
    const bus = findLocalBus(home);
    if (!bus) return out.result({ stopped: false }, () => out.print(`No bus is running on ${home.root}.`));
    process.kill(bus.pid, "SIGTERM");
    // A bus that Ctrl-Z has suspended acts on no signal until it runs again.
    if (process.platform !== "win32") process.kill(bus.pid, "SIGCONT");
    // A service manager may start another at once, which then holds the lock.
    const runs = (): boolean => isLocked(home) && (findLocalBus(home)?.pid ?? bus.pid) === bus.pid;
    for (const deadline = Date.now() + STOP_MS; runs(); await Bun.sleep(20)) {
      if (Date.now() > deadline) throw new ParleyError("CONFLICT", `The bus, process ${bus.pid}, has not stopped.`);
    }
    out.result({ stopped: true, ...bus }, () => out.print(`Stopped the bus at ${bus.url}.`));
  });
}
