import { expect, test } from "bun:test";
import { join } from "node:path";
import { PLATFORM } from "../../src/adapters/distribution.ts";
import { SELF } from "../../src/self.ts";
import { cleanUp } from "../support/cleanup.ts";
import { runParley, spawnParley } from "../support/executable.ts";
import { until } from "../support/rest.ts";
import { isRunning, scriptedAgent } from "../support/scripted-agent.ts";
import { startTeam } from "../support/team.ts";
import { entry, folderWith, pathWith, printing, skill, startShop } from "./shelf.ts";

const SLOW = 120_000;

test(
  "an agent is found, added, installed, given a key and removed from the terminal",
  async () => {
    const shop = await startShop();
    const run = (...args: string[]) => runParley(["agents", ...args], { env: { ...shop.bus.env, KEY: "from-shell" } });
    const binary = { [PLATFORM]: { archive: shop.shelf.put("/a", printing("$KEY $B")), cmd: "a" } };
    shop.shelf.list(entry("mine", { distribution: { binary } }), entry("other"));
    expect((await run("search", "mine")).stdout).toMatch(/^ID .*\nmine +1.0.0 .*\n$/);
    expect((await run("add", "mine")).stdout).toBe("Added mine. Next: parley agents install mine\n");
    expect(await run("install", "mine")).toMatchObject({ code: 0, stderr: expect.stringContaining("downloading") });
    expect((await run("env", "mine", "KEY", "B=c=d")).stdout).toBe("KEY\nB\n");
    expect(await shop.output()).toBe("from-shell c=d");
    expect((await run()).stdout).toMatch(/\nmine +installed +1.0.0 +binary/);
    await run("remove", "mine");
    expect(await run("show", "mine")).toMatchObject({ code: 1, stderr: expect.stringContaining('no agent "mine"') });
  },
  SLOW,
);

test(
  "an edit of the package keeps its arguments, program and variables",
  async () => {
    const { bus, operator } = await startShop();
    const npx = { package: "a@1", cmd: "cat", args: ["--acp"], env: { KEY: "value" } };
    await operator.post("/api/adapters", { id: "mine", distribution: { npx } });
    await runParley(["agents", "edit", "mine", "--npx", "a@2"], { env: bus.env });
    expect((await operator.get("/api/adapters/mine")).distribution.npx.package).toBe("a@2");
    expect(await bus.app.adapters.launch("mine")).toMatchObject({
      command: [expect.stringMatching(/cat$/), "--acp"],
      env: { KEY: "value" },
    });
  },
  SLOW,
);

test(
  "defaults, skills and MCP servers are set from the terminal",
  async () => {
    const { bus, operator } = await startShop();
    const cwd = folderWith({ "pack/SKILL.md": skill("review") });
    const run = (...args: string[]) => runParley(["agents", ...args], { env: bus.env, cwd });
    const { cmd, args } = scriptedAgent({ options: "config" }).distribution.command;
    await run("add", "ann", "--skills-dir", "~/own", "--", cmd, ...args);
    expect((await run("defaults", "ann", "model=huge")).stderr).toContain("It has: small, large");
    await run("defaults", "ann", "model=large", "fast=true");
    expect(bus.app.adapters.defaultsOf("ann")).toEqual({ model: "large", fast: true });
    await run("skills", "add", "pack");
    expect((await run("skills", "link", "pack", "review", "ann")).stdout).toBe(
      `${join(bus.env.HOME!, "own/review")}: linked\n`,
    );
    await run("mcp", "add", "files", "--agents", "ann", "--env", "A=b", "--", "cat", "-u");
    expect(await operator.get("/api/mcp-servers")).toMatchObject([{ command: "cat", args: ["-u"], adapters: ["ann"] }]);
  },
  SLOW,
);

test(
  "a terminal login gets a terminal, the keys typed and the agent's variables, and then the turn is retried",
  async () => {
    const team = await startTeam();
    const { cmd, args } = scriptedAgent({ name: "ann", login: "browser" }).distribution.command;
    const asking = `case "$*" in *--login) [ -t 0 ] && read code && echo "key $KEY" && [ "$code" = 42 ] || exit 7;; esac; exec "$@"`;
    const distribution = { command: { cmd: "sh", args: ["-c", asking, "sh", cmd, ...args] } };
    await team.operator.post("/api/adapters", { id: "ann", distribution, env: { KEY: "secret-value" } });
    await team.say("@ann hello");
    const logIn = (stdin: string) => runParley(["agents", "login", "ann", "terminal"], { env: team.bus.env, stdin });
    expect(await logIn("41\n")).toMatchObject({ code: 1, stderr: expect.stringContaining("exit code 7") });
    expect(await logIn("42\n")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/key ••••.*Logged in to ann/s),
    });
    await until(async () => (await team.messages()).at(-1).content === "Hello from ann");
  },
  SLOW,
);

test(
  "doctor checks the bus and each agent, and fails only for one that the user has",
  async () => {
    const { bus, operator, shelf } = await startShop({}, { PATH: pathWith() });
    await operator.post("/api/adapters", scriptedAgent({ name: "ann" }).adapter);
    const well = await runParley(["doctor"], { env: bus.env });
    expect(well).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/ok +running.*\(ann\).*ok +login.*Not installed: claude/s),
    });
    expect(shelf.asked).toEqual([]);
    await operator.post("/api/adapters", scriptedAgent({ name: "bob", login: "browser" }).adapter);
    const ill = await runParley(["doctor"], { env: bus.env });
    expect(ill).toMatchObject({ code: 1, stdout: expect.stringMatching(/FAIL +login .*parley agents login bob/) });
  },
  SLOW,
);

/** An agent whose terminal login prints its pid and waits for a line. */
async function withWaitingLogin() {
  const { bus, operator } = await startShop();
  const { cmd, args } = scriptedAgent({ login: "browser" }).distribution.command;
  const waiting = `case "$*" in *--login) echo "pid $$."; read line;; esac; exec "$@"`;
  await operator.post("/api/adapters", {
    id: "ann",
    distribution: { command: { cmd: "sh", args: ["-c", waiting, "sh", cmd, ...args] } },
  });
  return bus;
}

test(
  "in a terminal, login asks for the method, and Ctrl-C reaches the agent's program",
  async () => {
    const { env } = await withWaitingLogin();
    const shown: Uint8Array[] = [];
    const screen = () => Buffer.concat(shown).toString();
    const child = Bun.spawn([...SELF, "agents", "login", "ann"], {
      env,
      terminal: { data: (_, bytes) => void shown.push(Buffer.from(bytes)) },
    });
    cleanUp(() => child.kill("SIGKILL"));
    await until(() => screen().includes("Which one?"));
    child.terminal!.write("2\r");
    await until(() => screen().includes("pid "));
    child.terminal!.write("\x03");
    expect(await child.exited).toBe(1);
    await until(() => screen().includes("did not finish (exit code 130)"));
    child.terminal!.close();
  },
  SLOW,
);

test(
  "a terminal login ends with the command that started it",
  async () => {
    const login = spawnParley(["agents", "login", "ann", "terminal"], { env: (await withWaitingLogin()).env });
    const pid = Number(await until(() => login.stdout.match(/pid (\d+)\./)?.[1]));
    expect(isRunning(pid)).toBe(true);
    login.child.kill("SIGKILL");
    await until(() => !isRunning(pid));
  },
  SLOW,
);
