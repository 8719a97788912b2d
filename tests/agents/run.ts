// bun run test:agents [part of a file name ...] [options of bun test, such as -t claude]
//
// Runs tests/agents/*.agents.ts against real agent programs. They contact their vendors by default, so the tests
// run in a network namespace that has only loopback. A file x.prepare.ts runs before that, with the network.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { installAgents } from "./install.ts";

const ROOT = join(import.meta.dir, "../..");
const UNSHARE = ["unshare", process.getuid?.() === 0 ? "-n" : "-rn"];
const ISOLATED = [...UNSHARE, "sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"];

function refuse(reason: string): never {
  console.error(reason);
  process.exit(1);
}

async function run(command: string[]) {
  const code = await Bun.spawn(command, { cwd: ROOT, stdio: ["ignore", "inherit", "inherit"] }).exited;
  if (code !== 0) process.exit(code);
}

const probe = await Bun.$`${ISOLATED} true`.nothrow().quiet();
if (probe.exitCode !== 0) {
  refuse(
    `Real agents only run where loopback is the whole network, and "${UNSHARE.join(" ")}" with "ip link set lo up" failed here: ${probe.stderr}` +
      "This needs Linux with util-linux and iproute2, and either root or unprivileged user namespaces.",
  );
}

const args = process.argv.slice(2);
const firstOption = args.findIndex((arg) => arg.startsWith("-"));
const names = firstOption === -1 ? args : args.slice(0, firstOption);
const files = [...new Bun.Glob("*.agents.ts").scanSync(import.meta.dir)]
  .filter((file) => !names.length || names.some((name) => file.includes(name)))
  .map((file) => `./tests/agents/${file}`)
  .sort();
if (!files.length) refuse(`No file in tests/agents matches ${names.join(" ")}.`);

await installAgents();
for (const prepare of files.map((file) => file.replace(/\.agents\.ts$/, ".prepare.ts"))) {
  if (existsSync(join(ROOT, prepare))) await run([process.execPath, prepare]);
}
await run([...ISOLATED, process.execPath, "test", ...files, ...args.slice(names.length)]);
