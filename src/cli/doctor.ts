import { accessSync, constants, statfsSync } from "node:fs";
import type { Command } from "commander";
import type { AdapterView, Preflight } from "../adapters/views.ts";
import { messageOf } from "../errors.ts";
import { formatBytes } from "../limits.ts";
import type { StatusView } from "../routes/status.ts";
import { VERSION } from "../version.ts";
import { adapterPath, printCheck, printPreflight } from "./agents-report.ts";
import type { Client } from "./client.ts";
import { type Cli, EXIT } from "./context.ts";
import { styled } from "./output.ts";

interface BusCheck {
  id: string;
  status: "pass" | "fail";
  detail: string;
}

const LOW_DISK_BYTES = 256 * 1024 * 1024;

const verdict = (id: string, isFine: boolean, detail: string): BusCheck => ({
  id,
  status: isFine ? "pass" : "fail",
  detail,
});

function checkHome(root: string): BusCheck {
  try {
    accessSync(root, constants.W_OK);
    const { bavail, bsize } = statfsSync(root);
    const free = bavail * bsize;
    if (free >= LOW_DISK_BYTES) return verdict("home", true, `${root} is writable, with room on its disk.`);
    return verdict("home", false, `${root} has only ${formatBytes(free)} free. Free some disk space.`);
  } catch (error) {
    return verdict("home", false, `${root} cannot be written to: ${messageOf(error)}`);
  }
}

async function checkBus(cli: Cli, bus: Client): Promise<BusCheck[]> {
  try {
    const { url, isOwn } = await bus.locate();
    const { version, caller } = await bus.get<StatusView>("/api/status");
    const isOperator = caller === "operator";
    const stale = isOwn && version !== VERSION ? ` This command is ${VERSION}: restart the bus.` : "";
    return [
      verdict("running", !stale, `Parley ${version} at ${url}.${stale}`),
      verdict(
        "access",
        isOperator,
        isOperator ? "The operator's token works." : "Set PARLEY_TOKEN to the operator's token.",
      ),
      ...(isOwn ? [checkHome(cli.home.root)] : []),
    ];
  } catch (error) {
    return [verdict("running", false, messageOf(error))];
  }
}

export function define(command: Command, cli: Cli): void {
  const { out } = cli;
  command.description("Check the bus and every agent, and say what to do about each fault.").action(async () => {
    const bus = await cli.client({ start: true });
    const checks = await checkBus(cli, bus);
    if (!cli.json) {
      out.print(styled("bold", "Bus"));
      for (const check of checks) printCheck(out, check);
    }
    const canAsk = checks.some(({ id, status }) => id === "access" && status === "pass");
    const agents: Preflight[] = [];
    const absent: string[] = [];
    const disabled: string[] = [];
    // One at a time, since each takes hundreds of megabytes.
    for (const { id, enabled } of canAsk ? await bus.get<AdapterView[]>("/api/adapters") : []) {
      const result = enabled ? await bus.post<Preflight>(`${adapterPath(id)}/check`) : undefined;
      if (!result) disabled.push(id);
      // Nobody has all the built-in agents, so a missing one is no fault.
      else if (!result.adapter.custom && !result.adapter.launchable) absent.push(id);
      else {
        agents.push(result);
        if (cli.json) continue;
        out.print();
        printPreflight(out, result);
      }
    }
    const ok = checks.every(({ status }) => status === "pass") && agents.every((agent) => agent.ok);
    out.result({ ok, bus: checks, agents, not_installed: absent, disabled }, () => {
      if (absent.length) out.print(`\nNot installed: ${absent.join(", ")}. "parley agents install <id>" gets one.`);
      if (disabled.length) out.print(`Disabled: ${disabled.join(", ")}.`);
    });
    if (!ok) process.exitCode = EXIT.failed;
  });
}
