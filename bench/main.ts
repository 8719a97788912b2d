import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { compare } from "./compare.ts";
import { measureConsole } from "./console.ts";
import { fillByPosting } from "./conversation.ts";
import { features } from "./features.ts";
import { fillHome } from "./history.ts";
import { largeJobs } from "./large.ts";
import { table } from "./measure.ts";
import { seats } from "./seats.ts";
import { launch, launchFloor, launchParley, type Parley, type Server, stopAll } from "./servers.ts";

const ROOT = join(import.meta.dir, "..");
const MAX_REQUESTS = "BUN_CONFIG_MAX_HTTP_REQUESTS";

// Bun reads this at start-up, and would otherwise queue all but 256 of the waits.
if (!process.env[MAX_REQUESTS]) {
  const again = Bun.spawn([process.execPath, ...process.argv.slice(1)], {
    env: { ...process.env, [MAX_REQUESTS]: "4096" },
    stdio: ["inherit", "inherit", "inherit"],
  });
  process.exit(await again.exited);
}

const options = new Command("bun run bench")
  .option("--messages <count>", "messages in the large history", Number, 1_000_000)
  .option("--only <parts...>", "compare, features, seats, console or large")
  .option("--other <url>", "another server that speaks AgentChatBus's tools at /mcp, with its rate limit off")
  .option("--other-name <name>", "its name in the tables", "Other")
  .option("--other-command <command>", "a shell command that runs it, to measure its start and memory too")
  .parse()
  .opts();
const wants = (part: string): boolean => options.only?.includes(part) ?? true;

// Not the system's temporary folder, which is often in memory, where a synced commit costs nothing.
mkdirSync(join(ROOT, ".cache"), { recursive: true });
const folder = mkdtempSync(join(ROOT, ".cache/bench-"));
const executable = join(folder, "parley");

async function parley(messages: number): Promise<Parley> {
  const home = mkdtempSync(join(folder, "home-"));
  console.error(`Storing ${messages} messages`);
  await fillHome(home, messages);
  return launchParley(`Parley, ${messages.toLocaleString("en")} stored`, executable, home);
}

async function other(): Promise<Server[]> {
  const { other: url, otherName: name, otherCommand: command } = options;
  if (!url) return [];
  return [command ? await launch(name, url, ["sh", "-c", `exec ${command}`], process.env) : { name, url }];
}

try {
  await Bun.$`${process.execPath} build.ts --outfile ${executable}`.cwd(ROOT).quiet();
  console.log(`Bun ${Bun.version}, ${process.platform} ${process.arch}, ${cpus().length} × ${cpus()[0]?.model}`);
  const [small, large] = [await parley(1000), await parley(options.messages)];
  if (wants("compare")) {
    const [floor, ...others] = [await launchFloor(folder), ...(await other())] as [Server];
    for (const server of [floor, ...others]) await fillByPosting(server);
    await compare({ floor, small, large, others });
  }
  // The comparison has posted some 80,000 messages to each.
  const fresh = wants("compare") ? await parley(1000) : small;
  if (wants("features")) await features([fresh, large], executable);
  if (wants("seats")) await seats([fresh, large], folder);
  if (wants("console"))
    table(`The console on ${large.name}`, ["", "Figure"], Object.entries(await measureConsole(large)));
  if (wants("large")) await largeJobs(large, executable, folder);
} finally {
  await stopAll();
  rmSync(folder, { recursive: true, force: true });
}
