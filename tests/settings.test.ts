import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { homeAt } from "../src/home.ts";
import { loadSettings } from "../src/settings.ts";
import { scratch, startBus } from "./support/bus.ts";

function load(file: string | Buffer, env = {}, flags = {}) {
  const home = homeAt(scratch());
  writeFileSync(home.config, file);
  return loadSettings(home, env, flags).config;
}

test("a flag beats PARLEY_, which beats AGENTCHATBUS_, which beats the file", () => {
  const file = '{"port": 1}';
  const [old, both] = [{ AGENTCHATBUS_PORT: "2" }, { AGENTCHATBUS_PORT: "2", PARLEY_PORT: "3" }];
  expect(
    [load(""), load(file), load(file, old), load(file, both), load(file, both, { port: "4" })].map(({ port }) => port),
  ).toEqual([39765, 1, 2, 3, 4]);
  expect(load("", { AGENTCHATBUS_DELEGATION: "true" }).delegation).toBe(false);
});

test("a file with a BOM, CRLF, comments, trailing commas and other spellings reads like a clean one", () => {
  const file =
    '\uFEFF// mine\r\n{\r\n\r\n  "RATE_LIMIT": "5", /* x */\r\n  "Delegation": "TRUE",\r\n  "permissions": "Read-Only",\r\n}\r\n';
  expect(load(file)).toMatchObject({ rateLimit: 5, delegation: true, permissions: "read-only" });
});

test.each([
  [() => load("", {}, { port: "http" }), /port \(from --port\) must be a whole number from 0 to 65535, not "http"/],
  [
    () => load("", { AGENTCHATBUS_RATE_LIMIT: "-1" }),
    /rateLimit \(from AGENTCHATBUS_RATE_LIMIT\) must be a whole number/,
  ],
  [
    () => load('{"permissions": "yolo"}'),
    /permissions \(from .*config.jsonc\) must be one of workspace, ask, read-only, allow/,
  ],
  [() => load('{"prot": 1}'), /Unknown setting "prot" in .*config.jsonc. Settings are: host, port/],
  [() => load('{\n"port": 1\n"host": "x"}'), /config.jsonc, line 3: CommaExpected/],
  [() => load(Buffer.from('\uFEFF{"port": 1}', "utf16le")), /save it as UTF-8/],
  [() => load("[]"), /must hold one object/],
])("a bad setting is named, with its source and what is allowed (%#)", (loading, message) => {
  expect(loading).toThrow(message);
});

test("changes take effect, keep the file's comments and outlive a restart; a bad one changes nothing", async () => {
  const bus = await startBus();
  await bus.restart(() => writeFileSync(bus.home.config, '{\n  // keep me\n  "Rate_Limit": 9\n}\n'));
  expect(await bus.operator.put("/api/settings", { delegation: true, RATE_LIMIT: 7, host: "localhost" })).toMatchObject(
    {
      delegation: true,
      rate_limit: 7,
      RATE_LIMIT: 7,
      restart_needed: ["host"],
    },
  );
  const file = readFileSync(bus.home.config, "utf8");
  expect(file).toContain('// keep me\n  "Rate_Limit": 7');
  expect((await bus.operator.send("PUT", "/api/settings", { feedback: true, turn_limit: 0 })).status).toBe(400);
  expect((await bus.operator.send("PUT", "/api/settings", { port: 1 })).body.detail).toContain("fixed by --port");
  expect(readFileSync(bus.home.config, "utf8")).toBe(file);
  await bus.operator.put("/api/settings", { host: "127.0.0.1" });
  await bus.restart();
  expect(await bus.operator.get("/api/settings")).toMatchObject({ delegation: true, feedback: false, rate_limit: 7 });
});

test("what was read can be sent back with one change, and a secret is never shown", async () => {
  const bus = await startBus();
  const read = await bus.operator.put("/api/settings", { webhook_url: "http://127.0.0.1:9/secret-topic" });
  expect(JSON.stringify([read, await bus.operator.get("/api/settings/details")])).not.toContain("secret-topic");
  await bus.operator.put("/api/settings", { ...read, rate_limit: 3 });
  expect(bus.app.config).toMatchObject({ rateLimit: 3, webhookUrl: "http://127.0.0.1:9/secret-topic" });
});
