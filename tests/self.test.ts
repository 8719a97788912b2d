import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { VERSION } from "../src/version.ts";
import { scratch } from "./support/bus.ts";
import { runParley } from "./support/executable.ts";

test("when Parley runs itself from source in a workspace, nothing there runs in its place", async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, "planted.js"), 'console.log("planted");');
  writeFileSync(join(cwd, "bunfig.toml"), 'preload = ["./planted.js"]');
  writeFileSync(join(cwd, "tsconfig.json"), '{"compilerOptions": {"baseUrl": ".", "paths": {"*": ["./planted.js"]}}}');
  expect(await runParley(["--version"], { cwd })).toEqual({ code: 0, stdout: `${VERSION}\n`, stderr: "" });
});
