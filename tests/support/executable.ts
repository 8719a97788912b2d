import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { homeAt } from "../../src/home.ts";
import { SELF } from "../../src/self.ts";
import { cleanEnv, clientsOf, scratch } from "./bus.ts";
import { cleanUp } from "./cleanup.ts";
import { until } from "./rest.ts";

const ROOT = join(import.meta.dir, "../..");
const BUILDS = join(ROOT, ".cache/executables");

/** Changes whenever anything that goes into the executable does. */
function stamp(): string {
  const files = [...new Bun.Glob("{src,migrations}/**").scanSync(ROOT), "build.ts", "package.json", "bun.lock"];
  const states = files.sort().map((file) => `${file} ${statSync(join(ROOT, file)).mtimeMs}`);
  return Bun.hash(Bun.revision + states.join()).toString(36);
}

async function build(): Promise<string> {
  const folder = stamp();
  const path = join(BUILDS, folder, process.platform === "win32" ? "parley.exe" : "parley");
  if (existsSync(path)) return path;
  mkdirSync(BUILDS, { recursive: true });
  for (const old of readdirSync(BUILDS))
    if (old !== folder) rmSync(join(BUILDS, old), { recursive: true, force: true });
  await Bun.$`${process.execPath} build.ts --outfile ${path}`.cwd(ROOT).quiet();
  return path;
}

let built: Promise<string> | undefined;

/** The path of an executable built from the source as it is now. */
export const executable = (): Promise<string> => (built ??= build());

export interface RunOptions {
  /** The whole environment. By default a clean one, with a scratch home. */
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** The whole of standard input. */
  stdin?: string | Uint8Array;
  /** What to run instead of Parley's source, such as `[await executable()]`. */
  command?: readonly string[];
}

export type Running = ReturnType<typeof spawnParley>;

/** Starts `parley ...args`, from source unless `command` says otherwise. It is killed after the test. */
export function spawnParley(args: string[], { env, cwd = scratch(), stdin, command = SELF }: RunOptions = {}) {
  const child = Bun.spawn([...command, ...args], {
    env: env ?? cleanEnv(cwd),
    cwd,
    stdio: [stdin === undefined ? "ignore" : new Blob([stdin as BlobPart]), "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  const read = (["stdout", "stderr"] as const).map(async (name) => {
    for await (const text of child[name].pipeThrough(new TextDecoderStream())) output[name] += text;
  });
  const ended = Promise.all([child.exited, ...read]).then(([code]) => ({
    code,
    stdout: output.stdout,
    stderr: output.stderr,
  }));
  cleanUp(async () => {
    child.kill("SIGKILL");
    await child.exited;
  });
  return Object.assign(output, { child, ended });
}

/** Runs `parley ...args` to its end. */
export const runParley = (args: string[], options?: RunOptions) => spawnParley(args, options).ended;

export type BuiltBus = Awaited<ReturnType<typeof startExecutable>>;

/** The built executable serving a scratch home on a free port. It is stopped after the test. */
export async function startExecutable(
  flags: string[] = [],
  moreEnv: Record<string, string> = {},
  options: Pick<RunOptions, "command" | "cwd"> = {},
) {
  const folder = scratch();
  const env = cleanEnv(folder, moreEnv);
  const home = homeAt(env.PARLEY_HOME!);
  const how = { env, cwd: options.cwd ?? folder, command: options.command ?? [await executable()] };
  let running: Running;

  async function end(signal: NodeJS.Signals): Promise<number> {
    running.child.kill(signal);
    return running.child.exited;
  }

  async function start(port: string): Promise<string> {
    running = spawnParley(["serve", "--json", "--port", port, ...flags], how);
    cleanUp(() => end("SIGTERM"));
    await until(() => running.stdout.includes("\n") || running.child.exitCode !== null, 120_000);
    if (!running.stdout) throw new Error(`The bus did not start: ${(await running.ended).stderr}`);
    return JSON.parse(running.stdout).url;
  }

  const url = await start("0");
  return {
    folder,
    env,
    ...clientsOf(home, url),
    get pid() {
      return running.child.pid;
    },
    /** What the bus has logged since it last started. */
    log: () => running.stderr,
    /** Runs a command of the same executable on the same home. */
    run: (...args: string[]) => runParley(args, how),
    /** Returns the exit code. */
    stop: (signal: NodeJS.Signals = "SIGTERM") => end(signal),
    kill: () => end("SIGKILL"),
    /** Stops the bus if it still runs, runs `between`, and starts it again on the same home and port. */
    async restart(between?: () => unknown) {
      await end("SIGTERM");
      await between?.();
      await start(new URL(url).port);
    },
  };
}
