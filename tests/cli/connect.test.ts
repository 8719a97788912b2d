import { expect, test } from "bun:test";
import { chmodSync, linkSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cleanEnv, scratch, startBus } from "../support/bus.ts";
import { runParley } from "../support/executable.ts";

const url = "http://127.0.0.1:39765/mcp";
const read = (path: string) => readFileSync(path, "utf8");

/** Runs `connect` on a file that holds `text`. */
async function edit(client: string, text: string | Uint8Array, ...flags: string[]) {
  const file = join(scratch(), "settings");
  writeFileSync(file, text);
  const ended = await runParley(["connect", client, "--file", file, ...flags]);
  return { ...ended, text: read(file), bytes: readFileSync(file) };
}

test.if(process.platform === "linux").each([
  ["cursor", ".cursor/mcp.json", { mcpServers: { parley: { url } } }],
  ["VS Code", ".config/Code/User/mcp.json", { servers: { parley: { type: "http", url } } }],
  ["claude-code", ".claude.json", { mcpServers: { parley: { type: "http", url } } }],
  ["codex", ".codex/config.toml", { mcp_servers: { parley: { url } } }],
  ["gemini", ".gemini/settings.json", { mcpServers: { parley: { type: "http", url } } }],
  ["copilot", ".copilot/mcp-config.json", { mcpServers: { parley: { type: "http", url, tools: ["*"] } } }],
])("%s gets %s in its own format, once", async (client, name, settings) => {
  const env = cleanEnv(scratch());
  const file = join(env.HOME!, name);
  expect((await runParley(["connect", client], { env })).stdout).toStartWith(`Added Parley to ${file}.`);
  expect((name.endsWith("toml") ? Bun.TOML : JSON).parse(read(file))).toEqual(settings);
  const { ino } = statSync(file);
  expect((await runParley(["connect", client], { env })).stdout).toContain("already");
  expect(statSync(file).ino).toBe(ino);
});

test("comments, a byte order mark, tabs and line endings stay", async () => {
  const lines = (...added: string[]) =>
    ["\uFEFF// mine", "{", '\t"mcpServers": { // all', ...added, '\t\t"a": {"url":"x"}, // first', "\t},", "}"].join(
      "\r\n",
    );
  expect((await edit("cursor", lines())).text).toBe(lines('\t\t"parley": {', `\t\t\t"url": "${url}"`, "\t\t},"));
  const toml = '\uFEFFmodel = "o" # mine\r\n\r\n[mcp_servers.a]\r\ncommand = "a"';
  expect((await edit("codex", toml)).text).toBe(`${toml}\r\n\r\n[mcp_servers.parley]\r\nurl = "${url}"\r\n`);
});

test.each(["", "// nothing yet", "{}", '{"a":1}', '{"mcpServers":{}}', '{"mcpServers":{/* none */}}'])(
  "%p takes an entry",
  async (before) => {
    const { text } = await edit("cursor", before);
    expect(Bun.JSONC.parse(text)).toMatchObject({ mcpServers: { parley: { url } } });
    expect(text.replace(/\s/g, "")).toMatch(new RegExp([...before.replace(/\s/g, "")].map(RegExp.escape).join(".*")));
  },
);

test("an entry is updated in place, and keeps what the person added", async () => {
  const json = (to: string) => `{"mcpServers":{"parley":{"type":"http","url":"${to}",/* few */"tools":["msg_post"]}}}`;
  expect((await edit("copilot", json("old"), "--lang", "zh", "--tools", "core")).text).toBe(
    json(`${url}?lang=zh&tools=core`),
  );
  const toml = (line: string) =>
    `[mcp_servers."parley"]\n${line}\ntool_timeout_sec = 90\n\n# next\n[other]\nurl = "x"\n`;
  expect((await edit("codex", toml('url = "old"'))).text).toBe(toml(`url = "${url}"`));
});

test("a change of transport keeps comments, timeouts and narrowed tools", async () => {
  const toml = (...lines: string[]) =>
    ["[mcp_servers.parley]", ...lines, 'disabled_tools = ["thread_close"] # careful', "[other]", 'args = "x"'].join(
      "\r\n",
    );
  const before = toml('command = "a # b"', "args = [", '  "stdio",', "]");
  expect((await edit("codex", before)).text).toBe(toml(`url = "${url}"`));
  expect((await edit("codex", toml('url = "old#1" # mine'))).text).toBe(toml(`url = "${url}" # mine`));

  const copilot = '{"mcpServers":{"parley":{"url":"x",/* few */"tools":["msg_post"],"type":"http","headers":{}}}}';
  const { text, stderr } = await edit("copilot", copilot, "--stdio");
  expect([text.includes("/* few */"), stderr]).toEqual([true, expect.stringContaining("Removed url, headers")]);
  expect(JSON.parse(text.replace("/* few */", "")).mcpServers.parley).toEqual({
    type: "local",
    command: expect.any(String),
    args: expect.any(Array),
    tools: ["msg_post"],
  });
  const gemini = await edit("gemini", '{"mcpServers":{"parley":{"httpUrl":"x","excludeTools":["a"]}}}');
  expect(JSON.parse(gemini.text).mcpServers.parley).toEqual({ type: "http", url, excludeTools: ["a"] });
});

test("credentials stay with their machine, and a new token replaces only the old one", async () => {
  const headers = { authorization: "Bearer chat_old", "X-Proxy": "key" };
  async function entry(...flags: string[]) {
    const before = JSON.stringify({ mcpServers: { parley: { url: "http://pi.invalid/mcp", headers } } });
    return JSON.parse((await edit("cursor", before, ...flags)).text).mcpServers.parley;
  }
  expect(await entry("--url", "other.invalid")).toEqual({ url: "http://other.invalid/mcp" });
  expect((await entry("--url", "pi.invalid:8")).headers).toEqual(headers);
  expect((await entry("--url", "pi.invalid", "--token", "Bearer chat_new\n")).headers).toEqual({
    Authorization: "Bearer chat_new",
    "X-Proxy": "key",
  });
});

test.each([
  ["cursor", '{\n"mcpServers": {,}}', "line 2"],
  ["cursor", "[]", "must hold an object"],
  ["cursor", '{"mcpServers": []}', "must hold an object"],
  ["cursor", '{"mcpServers": {}, "mcpServers": {}}', "cannot safely edit"],
  ["cursor", Buffer.from('{"caf\xE9": 1}', "latin1"), "not UTF-8"],
  ["codex", "model = ", "Not valid TOML"],
  ["codex", 'mcp_servers = { a = { url = "x" } }', "cannot safely edit"],
])("%s's file %p is left untouched", async (client, text, reason) => {
  const ended = await edit(client, text);
  expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
  expect(ended.bytes).toEqual(Buffer.from(text));
});

test("a link stays a link, and its target keeps its mode", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "real"), "{}");
  chmodSync(join(folder, "real"), 0o664);
  for (const target of ["real", "not-yet"]) {
    const link = join(folder, `to-${target}`);
    symlinkSync(target, link);
    await runParley(["connect", "claude", "--file", link]);
    expect([lstatSync(link).isSymbolicLink(), read(join(folder, target)).includes(url)]).toEqual([true, true]);
  }
  expect(statSync(join(folder, "real")).mode & 0o777).toBe(0o664);
  linkSync(join(folder, "real"), join(folder, "hard"));
  await runParley(["connect", "vscode", "--file", join(folder, "hard")]);
  expect(read(join(folder, "real"))).toContain('"servers"');
});

test("the entry leads to the bus that runs, and never holds the operator's token", async () => {
  const bus = await startBus();
  const connect = (...flags: string[]) =>
    runParley(["connect", "cursor", "--project", "--json", ...flags], { env: bus.env });
  expect(JSON.parse((await connect()).stdout).entry).toEqual({ url: `${bus.url}/mcp` });
  for (const token of [bus.token, `Bearer ${bus.token} `]) expect((await connect("--token", token)).code).toBe(1);
  const { command, args } = JSON.parse((await connect("--stdio")).stdout).entry;
  const stdin = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"thread_list"}}\n';
  await bus.thread({ topic: "on this home" });
  expect((await runParley(args, { command: [command], stdin })).stdout).toContain("on this home");
});
