import { expect, test } from "bun:test";
import { copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/bus.ts";
import { executable, startExecutable } from "../support/executable.ts";
import { expectMainJob } from "./main-job.ts";

test("copied alone, with no Bun or Node on PATH, it works and heeds no .env or bunfig.toml", async () => {
  const cwd = scratch();
  copyFileSync(await executable(), join(cwd, "parley"));
  writeFileSync(join(cwd, ".env"), "PARLEY_RATE_LIMIT=1\n");
  writeFileSync(join(cwd, "bunfig.toml"), 'preload = ["./preload.js"]\n');
  writeFileSync(join(cwd, "preload.js"), 'require("node:fs").writeFileSync("preloaded", "");\n');
  const bus = await startExecutable([], { PATH: scratch() }, { command: [join(cwd, "parley")], cwd });
  await expectMainJob(bus);
  expect((await bus.operator.get("/api/settings")).rate_limit).toBe(60);
  expect(readdirSync(cwd).sort()).toEqual([".env", "bunfig.toml", "parley", "preload.js"]);
});
