import { expect, test } from "bun:test";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { flagName, SETTING_NAMES } from "../../src/config.ts";
import { SELF } from "../../src/self.ts";
import { VERSION } from "../../src/version.ts";
import { cleanEnv, scratch, startBus } from "../support/bus.ts";
import { runParley, spawnParley, startExecutable } from "../support/executable.ts";
import { until } from "../support/rest.ts";

const fromSource = { command: SELF };

test("prints its version, and a flag for every setting", async () => {
  expect(await runParley(["--version"])).toEqual({ code: 0, stdout: `${VERSION}\n`, stderr: "" });
  const { stdout } = await runParley(["serve", "--help"]);
  for (const name of SETTING_NAMES) expect(stdout).toContain(`${flagName(name)} `);
});

test("a mistyped command or flag is a usage error, and starts no bus", async () => {
  expect(await runParley(["srve"])).toMatchObject({ code: 2, stderr: expect.stringContaining("Did you mean serve") });
  expect(await runParley(["--prot", "0"])).toMatchObject({ code: 2, stderr: expect.stringContaining("--prot") });
});

test("with no command it serves, and says how to sign in without logging a link", async () => {
  const bus = spawnParley(["--port", "0"]);
  const [url] = await until(() => (bus.stdout.includes("Sign in") ? bus.stdout.match(/http:\S+/) : null));
  expect((await fetch(`${url}/health`)).status).toBe(200);
  expect(bus.stdout).toContain("parley open");
  expect(bus.stdout).not.toContain("sign-in=");
});

test("flags set settings", async () => {
  const bus = await startExecutable(
    ["--rate-limit", "7", "--delegation", "--no-ask", "--lookup=false"],
    {},
    fromSource,
  );
  const settings = await bus.operator.get("/api/settings");
  expect(settings).toMatchObject({ rate_limit: 7, delegation: true, ask: false, lookup: false });
});

test("what stops a start gets one line and exit code 1", async () => {
  const other = await startBus();
  const file = join(scratch(), "file");
  writeFileSync(file, "");
  const cases = [
    [["--port", "many"], /port \(from --port\) must be a whole number/],
    [["--port", new URL(other.url).port], /port is in use/],
    [["--port", "0", "--home", other.home.root], /already running/],
    [["--port", "0", "--home", file], /Cannot use .*file as the home/],
  ] as const;
  for (const [args, reason] of cases) {
    const { code, stdout, stderr } = await runParley([...args]);
    expect({ code, stdout, lines: stderr.trim().split("\n").length }).toEqual({ code: 1, stdout: "", lines: 1 });
    expect(stderr).toMatch(reason);
  }
});

test.each(["SIGINT", "SIGTERM"] as const)("%s stops it cleanly, with a stream open", async (signal) => {
  const bus = await startExecutable([], {}, fromSource);
  await bus.operator.events();
  expect(await bus.stop(signal)).toBe(0);
  expect(existsSync(bus.home.address)).toBe(false);
});

test("an unhandled rejection is logged, and the bus goes on", async () => {
  const preload = join(scratch(), "reject.ts");
  writeFileSync(preload, 'process.on("SIGUSR2", () => void Promise.reject(new Error("stray")));');
  const bus = await startExecutable([], {}, { command: SELF.toSpliced(1, 0, `--preload=${preload}`) });
  process.kill(bus.pid, "SIGUSR2");
  await until(() => bus.log().includes("Unhandled rejection: Error: stray"));
  expect((await bus.guest.get("/health")).status).toBe("ok");
});

test("the first start of a home in a terminal opens a link that signs in, and a later one does not", async () => {
  const folder = scratch();
  const opened = join(folder, "opened");
  mkdirSync(join(folder, "bin"));
  writeFileSync(join(folder, "bin/browser"), `#!/bin/sh\necho "$1" >> ${opened}\n`, { mode: 0o755 });
  const env = cleanEnv(folder, { BROWSER: join(folder, "bin/browser") });
  async function inTerminal(whileUp: () => Promise<void>) {
    const screen: string[] = [];
    const terminal = { data: (_: unknown, bytes: Uint8Array) => screen.push(Buffer.from(bytes).toString()) };
    await using child = Bun.spawn([...SELF, "--port", "0"], { env, terminal });
    await until(() => screen.join("").includes("parley open"));
    await whileUp();
    child.terminal?.close();
    return screen.join("");
  }
  await inTerminal(async () => {
    const link = new URL((await until(async () => existsSync(opened) && Bun.file(opened).text())) as string);
    const body = JSON.stringify({ code: link.hash.split("=")[1] });
    expect((await fetch(`${link.origin}/api/sign-in`, { method: "POST", body })).status).toBe(200);
  });
  expect(await inTerminal(async () => {})).not.toContain("sign-in=");
});
