import { expect, test } from "bun:test";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { scratch, startBus } from "../support/bus.ts";
import { until } from "../support/rest.ts";
import { isRunning, scriptedAgent } from "../support/scripted-agent.ts";
import { startTeam } from "../support/team.ts";
import { folderWith, pathWith, printing } from "./shelf.ts";

const statuses = ({ checks }: any) => checks.map(({ id, status }: any) => `${id} ${status}`).join(", ");

test("preflight opens a session by the real launch path, sends no prompt and leaves nothing", async () => {
  const bus = await startBus();
  const agent = scriptedAgent();
  await bus.operator.post("/api/adapters", { ...agent.adapter, env: { MINE: "given" }, version_probe: "echo v3.1.4" });
  const result = await bus.operator.post("/api/adapters/scripted/check");
  expect(statuses(result)).toBe("platform pass, runtime pass, install pass, handshake pass, login pass");
  expect(result).toMatchObject({ ok: true, adapter: { installed_version: "3.1.4", remote_version: null } });
  expect(agent.methods()).toEqual(["initialize", "session/new"]);
  const { env, cwd, pid } = agent.starts()[0]!;
  expect([env.MINE, existsSync(cwd), isRunning(pid), existsSync(bus.home.transcripts)]).toEqual([
    "given",
    false,
    false,
    false,
  ]);
});

test.each([
  [{ command: { cmd: "no-such-program" } }, "install", /cannot launch here: no-such-program is not on the bus's PATH/],
  [{ command: { cmd: "./cat" } }, "install", /not the absolute path/],
  [{ npx: { package: "absent" } }, "install", /parley agents install mine/],
  [{ binary: { other: { archive: "http://127.0.0.1:9/a", cmd: "a" } } }, "platform", /no build is available/],
  [{ command: { cmd: "sh", args: ["-c", "echo oops $KEY >&2; exit 3"] } }, "handshake", /code was 3.*oops ••••/s],
])("preflight of %j fails at %s and says why", async (distribution, step, detail) => {
  const { operator } = await startBus({}, { PATH: pathWith() });
  await operator.post("/api/adapters", { id: "mine", distribution, env: { KEY: "secret-value" } });
  const { ok, checks } = await operator.post("/api/adapters/mine/check");
  expect(ok).toBe(false);
  const failed = checks.filter(({ status }: any) => status === "fail");
  expect(failed).toMatchObject([{ id: step, detail: expect.stringMatching(detail) }]);
});

test("a system install is found by the declared probe, then by npm, then by --version", async () => {
  const global = folderWith({ "cli.sh": printing("from npm") });
  chmodSync(join(global, "cli.sh"), 0o755);
  const listed = { dependencies: { global: { version: "2.0.0", path: global, bin: { renamed: "cli.sh" } } } };
  const PATH = pathWith({
    npm: printing(`'${JSON.stringify(listed)}'`),
    probe: printing("1.0.0"),
    loose: printing("loose v3.0.0-beta.1."),
  });
  const { operator, app } = await startBus({}, { PATH });
  const versionOf = async (name: string, version_probe: string | null) => {
    await operator.patch("/api/adapters/mine", { distribution: { npx: { package: name } }, version_probe });
    return (await operator.post("/api/adapters/mine/versions")).installed_version;
  };
  await operator.post("/api/adapters", { id: "mine", distribution: { npx: { package: "global" } } });
  expect(await versionOf("global", "probe")).toBe("1.0.0");
  expect(await versionOf("global", "missing-probe")).toBe("2.0.0");
  expect((await app.adapters.launch("mine")).command).toEqual([join(global, "cli.sh")]);
  expect(await versionOf("loose", null)).toBe("3.0.0-beta.1");
  expect(await versionOf("absent", null)).toBeNull();
});

test("npm is asked about a package only if its global folder has one of that name", async () => {
  const root = folderWith({ "cline/package.json": "{}" });
  const npm = `#!/bin/sh\necho "$*" >> ${root}/asked\n[ "$1" = root ] && echo ${root}`;
  const { operator } = await startBus({}, { PATH: pathWith({ npm }) });
  for (const id of ["claude", "opencode", "cline", "pi"]) await operator.post(`/api/adapters/${id}/versions`);
  expect(await Bun.file(join(root, "asked")).text()).toBe("root -g\nlist -g --json --long cline\n");
});

test("a terminal method is not run as an agent's own, and a login retries the turn that failed", async () => {
  const team = await startTeam();
  await team.seat("ann", { login: "browser" });
  await team.say("@ann hello");
  const check = async () => statuses(await team.operator.post("/api/adapters/ann/check"));
  expect(await check()).toEndWith("handshake pass, login fail");
  const methods = await team.operator.get("/api/adapters/ann/login");
  expect(methods).toMatchObject([
    { id: "browser", terminal: false },
    { id: "terminal", terminal: true },
  ]);
  const logIn = (method?: string) => team.operator.send("POST", "/api/adapters/ann/login", { method });
  expect((await logIn()).body.detail).toContain("browser, terminal");
  expect((await logIn("terminal")).body.detail).toContain("parley agents login ann terminal");
  await logIn("browser");
  await until(async () => (await team.messages()).at(-1).content === "Hello from ann");
  expect(await check()).toEndWith("login pass");
});

test("options are probed live, and defaults reach a new seat", async () => {
  const team = await startTeam();
  await team.adapter("ann", { options: "config" });
  const options = await team.operator.get("/api/adapters/ann/options");
  expect(options.map(({ id }: any) => id)).toEqual(["mode", "model", "fast"]);
  await team.operator.patch("/api/adapters/ann", { defaults: { model: "large", mode: "plan" } });
  await team.operator.patch("/api/adapters/ann", { defaults: { mode: null, fast: true } });
  await team.say("@ann hello");
  const [seat] = await team.operator.get(`${team.path}/seats`);
  expect(seat.options.map(({ value }: any) => value)).toEqual(["default", "large", true]);
});

test("MCP servers travel to the adapters that they are assigned to, with values that no client sees", async () => {
  const team = await startTeam();
  const { operator } = team;
  const [ann, bob] = [await team.seat("ann", { mcp: "ignore" }), await team.seat("bob", { mcp: "ignore" })];
  const url = "http://127.0.0.1:9/mcp";
  await operator.post("/api/mcp-servers", { name: "web", url, headers: { Key: "secret-1" }, adapters: ["custom:ann"] });
  const local = await operator.post("/api/mcp-servers", { name: "files", command: "cat", env: { KEY: "secret-2" } });
  await operator.patch("/api/mcp-servers/files", { ...local, args: ["-u"], adapters: ["ann"] });
  expect(JSON.stringify(await operator.get("/api/mcp-servers"))).not.toContain("secret-");
  await team.say("@ann @bob hello");
  const extras = (agent: typeof ann) =>
    agent.received("session/new")[0].mcpServers.filter(({ name }: any) => name !== "parley");
  expect(extras(ann)).toMatchObject([
    {
      name: "files",
      command: expect.stringMatching(/^\/.*cat$/),
      args: ["-u"],
      env: [{ name: "KEY", value: "secret-2" }],
    },
    { name: "web", type: "http", url, headers: [{ name: "Key", value: "secret-1" }] },
  ]);
  expect(extras(bob)).toEqual([]);
  const { body } = await operator.send("PATCH", "/api/mcp-servers/files", { adapters: ["nobody"] });
  expect(body.field).toBe("adapters");
  await operator.delete("/api/adapters/ann");
  expect((await operator.get("/api/mcp-servers")).flatMap(({ adapters }: any) => adapters)).toEqual([]);
});

test.each([
  [{ name: "parley_x", command: "cat" }, "name"],
  [{ name: "a" }, "command"],
  [{ name: "a", url: "ftp://127.0.0.1/" }, "url"],
  [{ name: "a", url: "http://127.0.0.1/", headers: { A: "b\nC: d" } }, "headers.A"],
])("the MCP server %j is refused for its %s", async (server, field) => {
  const { operator } = await startBus();
  expect((await operator.send("POST", "/api/mcp-servers", server)).body.field).toBe(field);
});

test("built-ins are found on PATH or by their setting, and ssh makes an adapter remote", async () => {
  const folder = folderWith({ "my tools/copilot": printing("") }, scratch());
  const copilot = join(folder, "my tools/copilot");
  chmodSync(copilot, 0o755);
  const PATH = pathWith({ agent: printing("") });
  const { app, operator } = await startBus({ copilotCommand: `"${copilot}" --acp` }, { PATH });
  expect((await app.adapters.launch("cursor")).command).toEqual([join(PATH, "agent"), "acp"]);
  expect((await app.adapters.launch("copilot")).command).toEqual([copilot, "--acp", "--stdio"]);
  await expect(app.adapters.launch("codex")).rejects.toThrow("parley agents install codex");
  const far = await operator.post("/api/adapters", { id: "far", distribution: { command: { cmd: "/usr/bin/ssh" } } });
  expect([far.remote, (await operator.patch("/api/adapters/far", { remote: false })).remote]).toEqual([true, false]);
});
