import { cpSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { parseArgs } from "node:util";
import { compile, suffixOf, TARGETS, type Target, targetOf } from "../../build.ts";
import { VERSION } from "../../src/version.ts";
import manifest from "./package.json";

const ROOT = join(import.meta.dir, "../..");
const DIST = join(ROOT, "dist");
/** Fetched when it is needed, since it would double what everyone else has to install. */
const VSCE = "@vscode/vsce@4.1.1";

/** A package holds one executable, so there is one for each platform. */
async function pack(target: Target): Promise<void> {
  mkdirSync(DIST, { recursive: true });
  const stage = mkdtempSync(join(DIST, ".vscode-"));
  const vsix = join(DIST, `parley-${target}.vsix`);
  try {
    await compile(join(stage, `parley${suffixOf(target)}`), target);
    await Bun.build({
      entrypoints: [join(import.meta.dir, "src/extension.ts")],
      outdir: stage,
      target: "node",
      format: "cjs",
      external: ["vscode"],
    });
    for (const name of ["README.md", "media"])
      cpSync(join(import.meta.dir, name), join(stage, name), { recursive: true });
    cpSync(join(ROOT, "LICENSE"), join(stage, "LICENSE"));
    cpSync(join(ROOT, "src/console/icon.svg"), join(stage, "media/tab.svg"));
    await Bun.write(join(stage, "package.json"), JSON.stringify({ ...manifest, version: VERSION, files: ["**"] }));
    const flags = ["--no-dependencies", "--allow-missing-repository", "--target", target, "--out", vsix];
    await Bun.$`${process.execPath} x --bun ${VSCE} package ${flags}`.cwd(stage).quiet();
    console.log(relative(".", vsix));
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}

const { values: flags } = parseArgs({ options: { all: { type: "boolean" }, target: { type: "string" } } });
for (const target of flags.all ? TARGETS : [targetOf(flags.target ?? `${process.platform}-${process.arch}`)])
  await pack(target);
