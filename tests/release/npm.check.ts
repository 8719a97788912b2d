import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { scratch } from "../support/bus.ts";
import { startExecutable } from "../support/executable.ts";
import { expectMainJob, ROOT } from "./main-job.ts";

// Needs Node, npm, git and the npm registry. The git URL installs the last commit, not the working tree.

const SOURCES = {
  "the packed tarball": async (folder: string) =>
    join(folder, (await Bun.$`npm pack --silent --pack-destination ${folder}`.cwd(ROOT).text()).trim()),
  "a git URL": async () => `git+${pathToFileURL(ROOT)}`,
};

test.each(Object.entries(SOURCES))(
  "installed from %s with only Node and npm, parley does the main job",
  async (_, source) => {
    const folder = scratch();
    const PATH = join(folder, "tools");
    mkdirSync(PATH);
    for (const tool of new Set(["node", "npm", ...readdirSync("/usr/bin")])) {
      if (!/^bunx?$/.test(tool)) symlinkSync(Bun.which(tool) ?? `/usr/bin/${tool}`, join(PATH, tool));
    }
    const prefix = join(folder, "prefix");
    await Bun.$`npm install --global --ignore-scripts --prefix ${prefix} ${await source(folder)}`
      .cwd(folder)
      .env({ ...process.env, PATH })
      .quiet();

    const cwd = scratch();
    writeFileSync(join(cwd, ".env"), "PARLEY_RATE_LIMIT=1\n");
    writeFileSync(join(cwd, "bunfig.toml"), 'preload = ["./missing.js"]\n');
    const bus = await startExecutable([], { PATH }, { command: [join(prefix, "bin/parley")], cwd });
    await expectMainJob(bus);
    expect((await bus.operator.get("/api/settings")).rate_limit).toBe(60);
    expect((await bus.run("nonsense")).code).toBe(2);
    expect([await bus.stop(), existsSync(bus.home.address)]).toEqual([0, false]);
  },
  900_000,
);
