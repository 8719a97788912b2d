import { existsSync } from "node:fs";
import { isatty } from "node:tty";
import { type Command, Option } from "commander";
import type { App } from "../app.ts";
import { flagName, SETTING_NAMES, SETTINGS, type SettingName } from "../config.ts";
import { codeOf, messageOf, ParleyError } from "../errors.ts";
import { createLog, type Log } from "../log.ts";
import type { Flags } from "../settings.ts";
import { VERSION } from "../version.ts";
import { openBrowser } from "./browser.ts";
import type { Cli } from "./context.ts";

const FILE_ERRORS = /^(EACCES|EPERM|EEXIST|EISDIR|ENOTDIR|ENOENT|ELOOP|ENAMETOOLONG|ENOSPC|EDQUOT|EROFS|SQLITE_)/;

async function start({ home, env }: Cli, log: Log, flags: Flags): Promise<App> {
  const { startApp } = await import("../app.ts");
  try {
    return await startApp({ home, env, log, flags });
  } catch (error) {
    if (error instanceof ParleyError || !FILE_ERRORS.test(codeOf(error) ?? "")) throw error;
    throw new ParleyError(
      "STORAGE_FAILED",
      `Cannot use ${home.root} as the home (${messageOf(error)}). It must be a writable folder on a disk with room; --home chooses another.`,
    );
  }
}

function stopOnSignals(app: App): void {
  let isStopping = false;
  function stop(signal: string): void {
    // Under npx or "bun run", one Ctrl-C arrives twice: from the terminal and from the parent.
    if (isStopping) return;
    isStopping = true;
    app.log.info(`Stopping on ${signal}`);
    app.stop().then(
      () => process.exit(0),
      (error) => {
        app.log.error("The bus did not stop cleanly", error);
        process.exit(1);
      },
    );
  }
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, stop);
  // Only in a terminal: a handler would undo nohup.
  if (isatty(1)) process.on("SIGHUP", stop);
}

function greeting(app: App, isNewHome: boolean): string {
  const link = isNewHome && isatty(1) ? app.signInLink() : undefined;
  const isOpened = link && app.config.openBrowser && openBrowser(link, app.env);
  return [
    `Parley ${VERSION} is running at ${app.url()}`,
    `  MCP      ${app.url()}/mcp`,
    `  Home     ${app.home.root}`,
    link
      ? `  Sign in  ${link}\n           ${isOpened ? "Opened in your browser. It" : "This link"} works once; "parley open" makes another.`
      : '  Sign in  Run "parley open" to use the console as the operator.',
  ].join("\n");
}

async function serve(cli: Cli, flags: Flags): Promise<void> {
  const log = createLog(({ time, level, text }) => console.warn("%s", `${time} ${level} ${text}`));
  const isNewHome = !existsSync(cli.home.token);
  const app = await start(cli, log, flags);
  process.on("unhandledRejection", (error) => log.error("Unhandled rejection", error));
  stopOnSignals(app);
  // An idle bus would otherwise keep what starting left behind.
  setTimeout(() => Bun.gc(true), 1000).unref();
  const status = { url: app.url(), pid: process.pid, home: app.home.root, version: VERSION };
  console.log("%s", cli.json ? JSON.stringify(status) : greeting(app, isNewHome));
}

function optionsFor(name: SettingName): Option[] {
  const { about, fallback } = SETTINGS[name];
  const flag = flagName(name);
  const help = fallback === "" ? about : `${about} (default: ${fallback})`;
  if (typeof fallback !== "boolean") return [new Option(`${flag} <value>`, help)];
  return [new Option(`${flag} [true|false]`, help), new Option(flag.replace("--", "--no-")).hideHelp()];
}

export function define(command: Command, cli: Cli): void {
  command.description("Run the bus and its console. This is the default.").action((flags: Flags) => serve(cli, flags));
  for (const option of SETTING_NAMES.flatMap(optionsFor)) command.addOption(option);
  command.addHelpText(
    "after",
    "\nEach setting can also be PARLEY_<NAME> in the environment, or a key in config.jsonc.",
  );
}
