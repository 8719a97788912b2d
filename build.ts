import { mkdirSync, mkdtempSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { formatBytes } from "./src/limits.ts";
import { writeConsole } from "./src/routes/console-bundle.ts";

const ROOT = import.meta.dir;

/** The program, and the workers that it starts by path. */
const ENTRY_POINTS = ["src/main.ts", "src/bus/import/stage-worker.ts", "src/adapters/install/bzip2-worker.ts"];

/** Each target, named as Node and VS Code name it, and the npm package that holds its runtime. */
const RUNTIMES = {
  "linux-x64": "@oven/bun-linux-x64",
  "linux-arm64": "@oven/bun-linux-aarch64",
  "darwin-x64": "@oven/bun-darwin-x64",
  "darwin-arm64": "@oven/bun-darwin-aarch64",
  "win32-x64": "@oven/bun-windows-x64",
};

export type Target = keyof typeof RUNTIMES;

export const TARGETS = Object.keys(RUNTIMES) as Target[];

export const suffixOf = (target: string): string => (target.startsWith("win32") ? ".exe" : "");

const bunName = (target: Target): string => target.replace("win32", "windows");

export function targetOf(name: string): Target {
  const target = TARGETS.find((each) => each === name || bunName(each) === name);
  if (!target) throw new Error(`No target is named ${name}. They are: ${TARGETS.join(", ")}.`);
  return target;
}

/** The same version as the Bun that compiles, since no other can read its bytecode. */
async function fetchRuntime(target: Target): Promise<string> {
  const folder = join(ROOT, ".cache/runtimes", target);
  await Bun.write(join(folder, "package.json"), JSON.stringify({ dependencies: { [RUNTIMES[target]]: Bun.version } }));
  await Bun.$`${process.execPath} install --silent --ignore-scripts ${["--os=*", "--cpu=*"]}`.cwd(folder);
  return join(folder, "node_modules", RUNTIMES[target], `bin/bun${suffixOf(target)}`);
}

/** Bun's `--trim` would save 70 MB, but it removes the runtime that runs npm agents on a machine with no Node. */
async function link(work: string, target?: Target, bytecodeOrder?: string): Promise<string> {
  const outfile = join(work, `parley${suffixOf(target ?? process.platform)}`);
  await Bun.build({
    entrypoints: ENTRY_POINTS.map((path) => join(ROOT, path)),
    minify: true,
    bytecode: true,
    format: "esm",
    splitting: true,
    compile: {
      ...(target && {
        target: `bun-${bunName(target)}` as Bun.Build.CompileTarget,
        executablePath: await fetchRuntime(target),
      }),
      outfile,
      bytecodeOrder,
      assets: [join(ROOT, "migrations"), join(work, "console")],
      // Parley is run in other people's repositories, whose files must neither configure it nor run in it.
      autoloadDotenv: false,
      autoloadBunfig: false,
      // Code that runs only at the start stays in the interpreter, so an idle bus never pages the compilers in.
      jitPolicy: 8,
    },
  });
  return outfile;
}

/** Records which functions a start runs. Laid out side by side, they take 3 MB less of an idle bus's memory. */
async function profileStart(work: string): Promise<string | undefined> {
  // Bun writes the record when the program exits, and Windows can only kill it.
  if (process.platform === "win32") return undefined;
  const order = join(work, "order");
  const bus = Bun.spawn([await link(work), "serve", "--json", "--port", "0", "--home", join(work, "home")], {
    env: { BUN_BYTECODE_ORDER_OUT: order, HOME: work },
    stderr: "pipe",
    timeout: 60_000,
    killSignal: "SIGKILL",
  });
  const { value: status } = await bus.stdout.pipeThrough(new TextDecoderStream()).getReader().read();
  if (!status) throw new Error(`The executable does not start: ${await new Response(bus.stderr).text()}`);
  await fetch(`${JSON.parse(status).url}/health`, { proxy: false, keepalive: false }).finally(() =>
    bus.kill("SIGTERM"),
  );
  await bus.exited;
  return order;
}

/** Writes one executable, for this machine unless a target is named. */
export async function compile(outfile: string, target?: Target): Promise<void> {
  mkdirSync(dirname(outfile), { recursive: true });
  const work = mkdtempSync(join(dirname(outfile), ".build-"));
  try {
    await writeConsole(join(work, "console"));
    // Renamed into place, so that a bus that runs the old executable is not disturbed.
    renameSync(await link(work, target, await profileStart(work)), outfile);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

async function build(outfile: string, target?: Target): Promise<void> {
  await compile(outfile, target);
  console.log(`${relative(".", outfile)}  ${formatBytes(statSync(outfile).size)}`);
}

const releasePath = (target: Target): string => join(ROOT, "dist", `parley-${bunName(target)}${suffixOf(target)}`);

async function buildAll(): Promise<void> {
  let sums = "";
  for (const target of TARGETS) {
    const path = releasePath(target);
    await build(path, target);
    sums += `${Bun.SHA256.hash(await Bun.file(path).bytes(), "hex")}  ${basename(path)}\n`;
  }
  await Bun.write(join(ROOT, "dist/SHA256SUMS"), sums);
}

if (import.meta.main) {
  const { values: flags } = parseArgs({
    options: { all: { type: "boolean" }, target: { type: "string" }, outfile: { type: "string" } },
  });
  const target = flags.target ? targetOf(flags.target) : undefined;
  const usual = target ? releasePath(target) : join(ROOT, "dist", `parley${suffixOf(process.platform)}`);
  await (flags.all ? buildAll() : build(resolve(flags.outfile ?? usual), target));
}
