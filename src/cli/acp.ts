import { Writable } from "node:stream";
import type { Command } from "commander";
import type { TeamChoice } from "./acp/sessions.ts";
import type { Cli } from "./context.ts";
import { agentList, withSeatOptions } from "./follow/seating.ts";

async function serve(cli: Cli, team: TeamChoice): Promise<void> {
  const quit = new AbortController();
  const [{ ndJsonStream }, { serveEditor }] = await Promise.all([
    import("@agentclientprotocol/sdk"),
    import("./acp/agent.ts"),
  ]);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => quit.abort());
  // The usual handler exits at once, which would leave the seats working for an editor that has gone.
  process.stdout.removeAllListeners("error").on("error", () => quit.abort());
  await serveEditor(cli, team, ndJsonStream(Writable.toWeb(process.stdout), Bun.stdin.stream()), quit.signal);
  process.exit(0);
}

export function define(command: Command, cli: Cli): void {
  withSeatOptions(command)
    .description("Be one ACP agent on standard input and output, so that an editor gets a whole team.")
    .argument("[agents]", "Who sits in each new session, such as claude,codex. The first one leads.", agentList)
    .option("--template <id>", "Start each session from this template, with its team.")
    .action((agents: string[] | undefined, flags: TeamChoice) => serve(cli, { ...flags, agents }));
}
