#!/usr/bin/env node
// The npm package's command. It runs the source on the Bun that npm installed beside it, so it needs no install script.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { fileURLToPath } from "node:url";

const isWindows = process.platform === "win32";
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

function findBun() {
  const name = `@oven/bun-${isWindows ? "windows" : process.platform}-${process.arch.replace("arm64", "aarch64")}`;
  try {
    return createRequire(import.meta.url).resolve(`${name}/bin/bun${isWindows ? ".exe" : ""}`);
  } catch {
    console.error(
      `parley: ${name} is not installed. Parley runs on Linux (glibc) and macOS, x64 or arm64, and on Windows x64, and needs its optional dependencies.`,
    );
    process.exit(1);
  }
}

const bun = findBun();
// As in src/self.ts: no file in the working folder may configure Parley, or run in its place.
const args = [
  "--no-env-file",
  `--config=${here("../bunfig.toml")}`,
  `--tsconfig-override=${here("../tsconfig.json")}`,
  here("../src/main.ts"),
  ...process.argv.slice(2),
];

// From Node 22.15 this process can become Bun, and then takes no memory beside it.
if (!isWindows) process.execve?.(bun, [bun, ...args], process.env);

const child = spawn(bun, args, { stdio: "inherit" });
// Windows gives Ctrl-C to the child itself, and there a forwarded signal would end it at once.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => isWindows || child.kill(signal));
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
