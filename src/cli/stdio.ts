import type { Command } from "commander";
import { type EndpointFlags, endpointFlags, mcpPath } from "./arguments.ts";
import type { Cli } from "./context.ts";
import { ensureLocalBus } from "./local-bus.ts";
import { createBridge } from "./stdio-bridge.ts";

/** How long open calls get to finish once the client has closed its end. */
const DRAIN_MS = 1500;

export function define(command: Command, cli: Cli): void {
  endpointFlags(command)
    .description("Speak MCP on standard input and output, for the bus. Starts the bus if none runs.")
    .action(async (flags: EndpointFlags) => {
      const startBus = cli.url || cli.env.PARLEY_URL ? undefined : () => ensureLocalBus(cli.home, cli.env);
      await startBus?.();
      const bridge = createBridge({
        bus: await cli.client({ asAgent: true }),
        path: mcpPath(flags),
        startBus,
        write: (message) => void process.stdout.write(`${JSON.stringify(message)}\n`),
        warn: (text) => cli.out.note(`parley: ${text}`),
      });
      for await (const line of console) if (line.trim()) await bridge.receive(line);
      await bridge.close(DRAIN_MS);
    });
}
