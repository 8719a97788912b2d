import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../src/adapters/run.ts";
import { scratch } from "../support/bus.ts";
import { executable, startExecutable } from "../support/executable.ts";
import { until } from "../support/rest.ts";
import { scriptedAgent } from "../support/scripted-agent.ts";
import { inThread } from "../support/team.ts";
import { pathWith, printing, type Shop, startShelf, startShop, zip } from "./shelf.ts";

const node = (code: string) => `#!/usr/bin/env node\n${code}`;
const says = (text: string) => node(`console.log("${text}", ...process.argv.slice(2))`);

async function npmAgent(manifest: object, texts: Record<string, string>, npx = {}, programs = {}) {
  const shop = await startShop({}, { PATH: pathWith(programs) });
  await shop.shelf.publish({ name: "@acme/agent-cli", version: "1.2.3", ...manifest }, texts);
  const distribution = { npx: { package: "@acme/agent-cli@1.2.3", args: ["--acp"], ...npx } };
  await shop.operator.post("/api/adapters", { id: "mine", distribution });
  return { ...shop, installed: (await shop.install()).body };
}

const TWO = { "a.js": says("a"), "b.js": says("b") };

test.each([
  ["a string bin", "b.js", {}],
  ["its only bin, whatever the name", { other: "./b.js" }, {}],
  ["the bin named after the package", { helper: "a.js", "agent-cli": "b.js" }, {}],
  ["the bin that cmd names", { "agent-cli": "a.js", acp: "b.js" }, { cmd: "acp" }],
])("with no Node, an npm package runs %s", async (_, bin, npx) => {
  const shop = await npmAgent({ bin }, TWO, npx);
  expect(shop.installed).toMatchObject({ install: "managed", installed_version: "1.2.3" });
  expect(await shop.output()).toBe("b --acp");
  expect(readdirSync(shop.bus.env.HOME!)).toEqual([]);
});

test.each([
  ["several bins", { bin: { a: "a.js", b: "b.js" } }, {}, /Set "cmd" to one of: a, b/],
  ["a cmd that it lacks", { bin: { a: "a.js" } }, { cmd: "c" }, /no program named c/],
  ["no bin", {}, {}, /no program named agent-cli/],
  ["a version that is not published", { bin: "a.js" }, { package: "@acme/agent-cli@9.0.0" }, /Could not install.*9/s],
  ["an install script that fails", { bin: "a.js", scripts: { postinstall: "echo oh no; exit 1" } }, {}, /oh no/],
])("an npm package with %s says so and installs nothing", async (_, manifest, npx, detail) => {
  const shop = await npmAgent(manifest, TWO, npx);
  expect(shop.installed.detail).toMatch(detail);
  expect(readdirSync(join(shop.bus.home.adapters, "mine"))).toEqual([]);
});

const status = (code: number) => () => new Response(null, { status: code });

test.each<[string, string, any, string]>([
  ["is damaged", "/npm/native/-/1.0.0.tgz", "not an archive", "1.2.3"],
  ["is missing", "/npm/native/-/1.0.0.tgz", status(404), "1.2.3"],
  ["cannot be looked up", "/npm/native", status(503), "1.2.3"],
  ["was never published", "/npm/native", status(404), "2.0.0"],
])("after an upgrade whose optional package %s, the right version is installed", async (_, path, reply, version) => {
  const { shelf, operator, install } = await npmAgent({ bin: "a.js" }, TWO, { package: "@acme/agent-cli" });
  const optionalDependencies = { native: "1.0.0" };
  await shelf.publish({ name: "@acme/agent-cli", version: "2.0.0", bin: "b.js", optionalDependencies }, TWO);
  await shelf.publish({ name: "native", version: "1.0.0" }, {});
  shelf.put(path, reply);
  expect((await install()).status).toBe(version === "2.0.0" ? 200 : 502);
  expect((await operator.get("/api/adapters/mine")).installed_version).toBe(version);
});

test.each([
  ["long", "s3cr3t".repeat(500)],
  ["of several lines", "first s3cr3t\nsecond s3cr3t"],
])("a value that is %s is masked in the error of an install", async (_, KEY) => {
  const npm = { bin: "a.js", scripts: { postinstall: 'echo "using $KEY"; exit 1' } };
  const shop = await npmAgent(npm, TWO);
  await shop.operator.patch("/api/adapters/mine", { env: { KEY } });
  const { detail } = (await shop.install()).body;
  expect(detail).toContain("using ••••");
  expect(detail).not.toContain("cr3");
});

test("each line of progress is whole and masked, however it was written", async () => {
  const lines: string[] = [];
  await run(["/bin/sh", "-c", "printf 'a first-'; printf 'line\\nsecond-line b\\n'"], {
    env: {},
    cwd: scratch(),
    signal: new AbortController().signal,
    timeoutMs: 60_000,
    secrets: ["first-line\nsecond-line"],
    onLine: (line) => lines.push(line),
  });
  expect(lines).toEqual(["a ••••", "•••• b"]);
});

test("an install script runs with no Node, and the native program that it leaves starts by itself", async () => {
  const setUp = `require("fs").writeFileSync("program", ${JSON.stringify(printing("native"))})`;
  const manifest = { bin: "program", scripts: { postinstall: "node set-up.js" } };
  const shop = await npmAgent(manifest, { program: says("placeholder"), "set-up.js": setUp });
  expect(await shop.output()).toBe("native");
});

test.each([
  ["v24.1.0", ">=22", "the machine's"],
  ["v24.1.0", ">=26", "own"],
  ["v20.9.0", undefined, "own"],
])("with Node %s, a package that wants %s runs on %s runtime", async (version, range, runtime) => {
  const programs = { node: `#!/bin/sh\n[ "$1" = --version ] && echo ${version} || echo "the machine's"` };
  const shop = await npmAgent(
    { bin: "a.js", engines: { node: range } },
    { "a.js": says("own") },
    { args: [] },
    programs,
  );
  expect(await shop.output()).toBe(runtime);
});

test("on the executable's runtime, an agent loads nothing from the workspace, and its children are unharmed", async () => {
  const shelf = startShelf();
  const bus = await startExecutable([], { ...shelf.env, PATH: pathWith() });
  const agent = scriptedAgent();
  const report = join(bus.folder, "report.json");
  const code = `
    const run = (...command) => require("child_process").execFileSync(command[0], command.slice(1)).toString().trim();
    if (process.argv[2] === "again") { console.log("again", process.env.FROM_DOTENV); process.exit(); }
    require("fs").writeFileSync(${JSON.stringify(report)}, JSON.stringify({
      dotenv: process.env.FROM_DOTENV ?? null,
      parley: run(${JSON.stringify(await executable())}, "--help").split("\\n")[0],
      self: run(process.execPath, __filename, "again"),
      shebang: run(__filename, "again"),
    }));
    import(process.argv.splice(2, 1)[0]);`;
  await shelf.publish(
    { name: "wrapper", version: "1.0.0", bin: "a.js", scripts: { postinstall: "node b.js" } },
    { "a.js": "", "b.js": `require("fs").writeFileSync("a.js", ${JSON.stringify(node(code))})` },
  );
  const distribution = { npx: { package: "wrapper", args: agent.distribution.command.args } };
  await bus.operator.post("/api/adapters", { id: "mine", distribution });
  await bus.operator.post("/api/adapters/mine/install");

  const workspace = scratch();
  writeFileSync(join(workspace, ".env"), "FROM_DOTENV=leaked");
  writeFileSync(join(workspace, "bunfig.toml"), 'preload = ["./preload.js"]');
  writeFileSync(
    join(workspace, "tsconfig.json"),
    '{"compilerOptions": {"baseUrl": ".", "paths": {"*": ["./preload.js"]}}}',
  );
  writeFileSync(join(workspace, "preload.js"), 'require("fs").writeFileSync(__dirname + "/preloaded", "")');
  const thread = inThread(bus.operator, await bus.thread({ workspace }));
  expect(await thread.say("@mine hello")).toEqual(["mine: Hello from scripted"]);
  expect(await Bun.file(report).json()).toEqual({
    dotenv: null,
    parley: expect.stringContaining("Usage: parley"),
    self: "again undefined",
    shebang: "again undefined",
  });
  expect(existsSync(join(workspace, "preloaded"))).toBe(false);
}, 120_000);

const UV = Bun.which("uv");

function publishWheel({ shelf }: Shop, name: string, version: string, lines: string[], script?: string) {
  const module = name.replaceAll("-", "_");
  const info = `${module}-${version}.dist-info`;
  const main = `import importlib.util as u, sys\ndef main(): print("${version}", bool(u.find_spec("helper")), *sys.argv[1:])`;
  const wheel = zip([
    { name: `${module}.py`, text: main },
    {
      name: `${info}/METADATA`,
      text: ["Metadata-Version: 2.1", `Name: ${name}`, `Version: ${version}`, ...lines].join("\n"),
    },
    { name: `${info}/WHEEL`, text: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n" },
    { name: `${info}/entry_points.txt`, text: script ? `[console_scripts]\n${script} = ${module}:main\n` : "" },
    { name: `${info}/RECORD` },
  ]);
  const file = `${module}-${version}-py3-none-any.whl`;
  return `<a href="${shelf.put(`/wheels/${file}`, wheel)}">${file}</a>`;
}

test.skipIf(!UV).each([
  ["agent-cli==1.0.0", "1.0.0 False acp"],
  ["agent-cli@1.0.0", "1.0.0 False acp"],
  ["Agent_CLI[extra]@1.0.0", "1.0.0 True acp"],
  ["agent-cli[extra]", "2.0.0 True acp"],
])(
  "uv installs %s into the home",
  async (name, printed) => {
    const shop = await startShop();
    const local = join(shop.bus.env.HOME!, ".local/bin");
    mkdirSync(local, { recursive: true });
    symlinkSync(UV!, join(local, "uv"));
    const page = (links: string[]) => () => new Response(links.join(), { headers: { "content-type": "text/html" } });
    const extra = ["Provides-Extra: extra", 'Requires-Dist: helper; extra == "extra"'];
    const wheels = ["1.0.0", "2.0.0"].map((version) => publishWheel(shop, "agent-cli", version, extra, "run-agent"));
    shop.shelf.put("/simple/agent-cli/", page(wheels));
    shop.shelf.put("/simple/helper/", page([publishWheel(shop, "helper", "1.0", [])]));
    await shop.operator.post("/api/adapters", { id: "mine", distribution: { uvx: { package: name, args: ["acp"] } } });
    expect((await shop.install()).body).toMatchObject({ installed_version: printed.split(" ")[0] });
    expect(await shop.output()).toBe(printed);
    expect([readdirSync(shop.bus.env.HOME!), readdirSync(join(local, "..")), readdirSync(local)]).toEqual([
      [".local"],
      ["bin"],
      ["uv"],
    ]);
  },
  60_000,
);

test("without uv, install and preflight say how to get it", async () => {
  const shop = await startShop({}, { PATH: pathWith() });
  await shop.operator.post("/api/adapters", { id: "mine", distribution: { uvx: { package: "agent-cli==1.0.0" } } });
  expect((await shop.install()).body.detail).toMatch(/needs uv. Get it with `brew install uv`/);
  const { checks } = await shop.operator.post("/api/adapters/mine/check");
  expect(checks[1]).toMatchObject({ id: "runtime", status: "fail", detail: expect.stringContaining("needs uv") });
});

test("stopping the bus ends an installer", async () => {
  const shop = await startShop();
  shop.shelf.put("/npm/slow", () => new Promise(() => {}));
  await shop.operator.post("/api/adapters", { id: "mine", distribution: { npx: { package: "slow" } } });
  const install = shop.install();
  await until(() => shop.shelf.asked.length);
  await shop.bus.app.stop();
  expect((await install).body.error).toBe("UNAVAILABLE");
  expect(readdirSync(join(shop.bus.home.adapters, "mine"))).toEqual([]);
});
