import { beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import { startExecutable } from "../support/executable.ts";
import { expectMainJob, ROOT } from "./main-job.ts";

// Needs Debian's qemu-user and libc6-arm64-cross.

const DIST = join(ROOT, "dist");

beforeAll(async () => {
  await Bun.$`${process.execPath} run build --all`.cwd(ROOT).quiet();
}, 900_000);

test("each of the five executables is for its system, and has its checksum", async () => {
  const starts = {
    "parley-linux-x64": /^7f454c46.{28}3e00/,
    "parley-linux-arm64": /^7f454c46.{28}b700/,
    "parley-darwin-x64": /^cffaedfe07000001/,
    "parley-darwin-arm64": /^cffaedfe0c000001/,
    "parley-windows-x64.exe": /^4d5a/,
  };
  for (const [name, start] of Object.entries(starts))
    expect((await Bun.file(join(DIST, name)).slice(0, 20).bytes()).toHex()).toMatch(start);
  const checked = await Bun.$`sha256sum --check SHA256SUMS`.cwd(DIST).text();
  expect(checked.trim().split("\n")).toEqual(Object.keys(starts).map((name) => `${name}: OK`));
}, 300_000);

test("the arm64 executable does the main job under qemu", async () => {
  const command = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", join(DIST, "parley-linux-arm64")];
  await expectMainJob(await startExecutable([], {}, { command }));
}, 600_000);
