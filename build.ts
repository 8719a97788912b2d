import { mkdirSync, mkdtempSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { formatBytes } from "./src/limits.ts";
import { writeConsole } from "./src/routes/console-bundle.ts";

const ROOT = import.meta.dir;
const { values: flags } = parseArgs({ options: { outfile: { type: "string" } } });
const outfile = resolve(flags.outfile ?? join(ROOT, "dist", process.platform === "win32" ? "parley.exe" : "parley"));

mkdirSync(dirname(outfile), { recursive: true });
const work = mkdtempSync(join(dirname(outfile), ".build-"));
try {
  await writeConsole(join(work, "console"));
  const draft = join(work, "parley.exe");
  await Bun.build({
    entrypoints: [join(ROOT, "src/main.ts"), join(ROOT, "src/bus/import/stage-worker.ts")],
    minify: true,
    bytecode: true,
    format: "esm",
    splitting: true,
    compile: {
      outfile: draft,
      assets: [join(ROOT, "migrations"), join(work, "console")],
      autoloadDotenv: false,
      autoloadBunfig: false,
    },
  });
  renameSync(draft, outfile);
  console.log(`${relative(".", outfile)}  ${formatBytes(statSync(outfile).size)}`);
} finally {
  rmSync(work, { recursive: true, force: true });
}
