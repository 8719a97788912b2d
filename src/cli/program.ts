import { Command, CommanderError } from "commander";
import { codeOf, messageOf, ParleyError } from "../errors.ts";
import { type Env, findHome } from "../home.ts";
import { VERSION } from "../version.ts";
import { type Cli, EXIT } from "./context.ts";
import { createOutput, safe, styled } from "./output.ts";

/** Each file's `define` gives its command a description, flags and an action. Only the one that runs is loaded. */
const COMMANDS: Record<string, () => Promise<{ define(command: Command, cli: Cli): unknown }>> = {
  serve: () => import("./serve.ts"),
  open: () => import("./open.ts"),
  status: () => import("./status.ts"),
  stop: () => import("./stop.ts"),
  stdio: () => import("./stdio.ts"),
  acp: () => import("./acp.ts"),
  connect: () => import("./connect.ts"),
  agents: () => import("./agents.ts"),
  doctor: () => import("./doctor.ts"),
  token: () => import("./token.ts"),
  threads: () => import("./threads.ts"),
  post: () => import("./post.ts"),
  tail: () => import("./tail.ts"),
  search: () => import("./search.ts"),
  ask: () => import("./ask.ts"),
  export: () => import("./export.ts"),
  import: () => import("./import.ts"),
  backup: () => import("./backup.ts"),
};

interface Globals {
  home?: string;
  url?: string;
  json?: boolean;
}

function createCli(program: Command, env: Env): Cli {
  const flags = (): Globals => program.opts();
  const cli: Cli = {
    env,
    out: createOutput(env, () => cli.json),
    get home() {
      return findHome(env, flags().home);
    },
    get json() {
      return flags().json === true;
    },
    get url() {
      return flags().url;
    },
    client: async (options) =>
      (await import("./client.ts")).createClient({ home: cli.home, env, url: cli.url, ...options }),
  };
  return cli;
}

/** Says what went wrong in one line, and returns the exit code. */
async function report(error: unknown, { out, json }: Cli): Promise<number> {
  if (error instanceof CommanderError) return error.exitCode && EXIT.usage;
  const known = error instanceof ParleyError ? error : new ParleyError("INTERNAL", messageOf(error));
  if (json) out.note(JSON.stringify(known.body));
  else out.note(styled("red", "parley: "), known.message);
  return error instanceof (await import("./client.ts")).Unreachable ? EXIT.noBus : EXIT.failed;
}

/** A reader such as `head` that has had enough is no failure. */
function exitUnread(error: Error, { out }: Cli): never {
  if (codeOf(error) === "EPIPE") process.exit(0);
  out.note(styled("red", "parley: "), `Cannot write the output: ${messageOf(error)}`);
  process.exit(EXIT.failed);
}

/** Commander would read "-v is broken" as the flag -v, print the version and post nothing. */
function refuseDashedText(program: Command, args: string[]): void {
  const text = args.find((arg) => /^(--$|-[^=]*\s)/.test(arg));
  if (text && text !== "--") program.error('error: text that starts with "-" goes last, after "--"');
}

export async function run(args: string[], env: Env): Promise<void> {
  const program = new Command("parley")
    .description("Shared threads for a person and any number of coding agents. With no command, it runs the bus.")
    .option("--home <folder>", "Where Parley keeps its data (default: PARLEY_HOME, else ~/.parley).")
    .option("--url <url>", "The bus to talk to (default: PARLEY_URL, else the one that runs on the home).")
    .option("--json", "Print results as JSON.")
    .version(VERSION, "-v, --version", "Print the version.")
    .helpOption("-h, --help", "Print this help.")
    .helpCommand("help [command]", "Print the help of a command.")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => console.write(text),
      outputError: (text, write) => {
        const detail = text.replace(/^error: /, "").trim();
        write(safe(cli.json ? `${JSON.stringify({ error: "INVALID_ARGUMENT", detail })}\n` : `parley: ${detail}\n`));
      },
    })
    .exitOverride();
  const cli: Cli = createCli(program, env);
  try {
    refuseDashedText(program, args);
    const { operands, unknown } = program.parseOptions(args);
    const name = operands[0] ?? (unknown.some((flag) => /^(-h|--help)$/.test(flag)) ? "help" : "serve");
    for (const each of Object.hasOwn(COMMANDS, name) ? [name] : Object.keys(COMMANDS)) {
      (await COMMANDS[each]?.())?.define(program.command(each, { isDefault: name === "serve" }), cli);
    }
    // The bus itself outlives whoever reads its output.
    if (name !== "serve") process.stdout.on("error", (error) => exitUnread(error, cli));
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    process.exitCode = await report(error, cli);
  }
}
