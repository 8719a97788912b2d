import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { PLATFORM } from "../../src/adapters/distribution.ts";
import { startBus } from "../support/bus.ts";
import { startTeam } from "../support/team.ts";
import { startShop, svg } from "./shelf.ts";

const distribution = { npx: { package: "@acme/agent@1.0.0" } };
const build = { archive: "http://127.0.0.1:9/a.zip", cmd: "a" };
const dataUrl = (text: string) => `data:image/svg+xml,${encodeURIComponent(text)}`;

test.each<[object, string]>([
  [{ id: ".hidden" }, "id"],
  [{ id: "../up" }, "id"],
  [{ id: "a b" }, "id"],
  [{ id: "a".repeat(65) }, "id"],
  [{ id: undefined }, "id"],
  [{ id: "Codex" }, "id"],
  [{ id: "claude_code" }, "id"],
  [{ id: "TAKEN" }, "id"],
  [{ name: " " }, "name"],
  [{ name: "two\nlines" }, "name"],
  [{ distribution: undefined }, "distribution"],
  [{ distribution: { docker: {} } }, "distribution"],
  [{ distribution: { binary: {} } }, "distribution"],
  [{ distribution: '{"npx": ' }, "distribution"],
  [{ distribution: { npx: {} } }, "distribution.npx.package"],
  [{ distribution: { npx: { package: "--global" } } }, "distribution.npx.package"],
  [{ distribution: { npx: { package: "a", cmd: "../b" } } }, "distribution.npx.cmd"],
  [{ distribution: { uvx: { package: "a", args: [{}] } } }, "distribution.uvx.args.0"],
  [{ distribution: { binary: { x: { ...build, cmd: "..\\a" } } } }, "distribution.binary.x.cmd"],
  [{ distribution: { binary: { x: { ...build, archive: "file:///a" } } } }, "distribution.binary.x.archive"],
  [{ distribution: { binary: { x: { ...build, sha256: "abc" } } } }, "distribution.binary.x.sha256"],
  [{ distribution: { npx: { package: "a" }, env: { KEY: "value" } } }, "distribution.env"],
  [{ channel: "uvx" }, "channel"],
  [{ env: { "A=B": "c" } }, "env.A=B"],
  [{ env: { A: "(hidden)" } }, "env.A"],
  [{ skills_dir: "relative" }, "skills_dir"],
  [{ icon: dataUrl("not an image") }, "icon"],
  [{ icon: dataUrl(svg(`<!--${"x".repeat(256 * 1024)}-->`)) }, "icon"],
  [{ icon: dataUrl(svg("<script>alert(1)</script>")) }, "icon"],
  [{ icon: dataUrl(svg('<a-b:script xmlns:a-b="http://www.w3.org/2000/svg">1</a-b:script>')) }, "icon"],
  [{ icon: dataUrl(`<!DOCTYPE svg [<!ENTITY s "&#60;script>1&#60;/script>">]>${svg("&s;")}`) }, "icon"],
  [{ icon: dataUrl(svg('<g onload="alert(1)"/>')) }, "icon"],
])("bad definition %# is refused, naming its field, and stores nothing", async (change, field) => {
  const { operator } = await startBus();
  await operator.post("/api/adapters", { id: "taken", distribution });
  const { body } = await operator.send("POST", "/api/adapters", { id: "mine", distribution, ...change });
  expect(body).toMatchObject({ field, detail: expect.stringContaining(field) });
  expect(await operator.get("/api/adapters")).toHaveLength(15);
});

test("a whole registry entry can be pasted, with a BOM, a fence, comments, odd indents and trailing commas", async () => {
  const { operator, shelf } = await startShop();
  const icon = shelf.put("/icon.svg", svg('<path fill="currentColor"/>'));
  const text = `\uFEFF\`\`\`json\r\n// copied\r\n{"id": "acme", "name": "Acme", "version": "2.0", "icon": "${icon}",\r\n\u00A0\u00A0"distribution": {"npx": {"package": "a", /* soon */},},\r\n},\r\n\`\`\``;
  expect(await operator.post("/api/adapters", { distribution: text })).toMatchObject({
    id: "acme",
    name: "Acme",
    version: "2.0",
    source: "manual",
    remote_version: null,
    distribution: { npx: { package: "a" } },
    icon: expect.stringMatching(/^data:image\/svg\+xml;base64,/),
    icon_mono: true,
  });
});

test.each([
  ["<path/>", true],
  ['<path fill="#111" stroke="#111111"/><g style="fill:none"/>', true],
  ['<path fill="#e2553d"/>', false],
  ['<rect fill="black"/><path fill="white"/>', false],
  ['<rect/><path fill="white"/>', false],
  ['<path fill="url(#gradient)"/>', false],
])("an SVG of %s follows the theme: %p", async (inside, isMono) => {
  const { operator } = await startBus();
  const added = await operator.post("/api/adapters", { id: "mine", distribution, icon: dataUrl(svg(inside)) });
  expect(added.icon_mono).toBe(isMono);
});

test("every template is a valid distribution that runs on the bus's platform", async () => {
  const { operator } = await startBus();
  const { platform, templates } = await operator.get("/api/distributions/templates");
  expect([platform, Object.keys(templates)]).toEqual([PLATFORM, ["npx", "uvx", "binary", "command"]]);
  for (const [channel, template] of Object.entries(templates)) {
    expect((await operator.post("/api/distributions/read", { distribution: template })).channel).toBe(channel);
  }
});

test("the channel stays as chosen, and says why it cannot launch here", async () => {
  const { operator } = await startBus();
  const both = { ...distribution, binary: { "plan9-x86_64": build } };
  expect((await operator.post("/api/adapters", { id: "mine", distribution: both })).channel).toBe("npx");
  const { problem } = await operator.patch("/api/adapters/custom:mine", { channel: "binary" });
  expect(problem).toBe(`This agent cannot launch here: no build is available for ${PLATFORM}, only for plan9-x86_64.`);
  const edited = await operator.patch("/api/adapters/mine", { distribution: { ...both, uvx: { package: "a" } } });
  expect(edited.channel).toBe("binary");
});

test("an edit cannot change the id or a built-in's definition, and a built-in cannot be removed", async () => {
  const { operator } = await startBus();
  await operator.post("/api/adapters", { id: "mine", distribution });
  expect((await operator.send("PATCH", "/api/adapters/mine", { id: "other" })).body.field).toBe("id");
  expect((await operator.send("PATCH", "/api/adapters/codex", { distribution })).body.field).toBe("distribution");
  expect((await operator.send("DELETE", "/api/adapters/codex")).status).toBe(409);
});

test("values are never sent back, and survive an edit that returns what was read, and a restart", async () => {
  const bus = await startBus();
  const events = await bus.operator.events();
  const command = { cmd: "cat", env: { INNER: "secret-1" } };
  const env = { OUTER: "secret-2", GONE: "secret-3" };
  const added = await bus.operator.post("/api/adapters", { id: "mine", distribution: { command }, env });
  added.distribution.command.args = ["-u"];
  const edited = await bus.operator.patch("/api/adapters/mine", { ...added, env: { ...added.env, GONE: null } });
  await events.first("adapter.changed");
  expect(JSON.stringify([added, edited, events.seen, bus.app.log.recent()])).not.toContain("secret-");
  await bus.restart();
  const launch = await bus.app.adapters.launch("mine");
  expect([launch.command[1], launch.env.INNER, launch.env.OUTER, launch.env.GONE]).toEqual([
    "-u",
    "secret-1",
    "secret-2",
    undefined,
  ]);
});

test("a disabled adapter is not offered and does not launch", async () => {
  const { operator, app } = await startBus();
  await operator.patch("/api/adapters/claude_code", { enabled: false });
  expect(app.adapters.enabledIds()).toHaveLength(13);
  expect(app.adapters.enabledIds()).not.toContain("claude");
  await expect(app.adapters.launch("claude")).rejects.toThrow("parley agents enable claude");
});

test.each([false, true])("removing an adapter with delete_history=%p", async (deleteHistory) => {
  const team = await startTeam();
  await team.seat("ann");
  await team.say("@ann hello");
  await team.operator.delete(`/api/adapters/ann?delete_history=${deleteHistory}`);
  expect((await team.operator.send("GET", "/api/adapters/ann")).status).toBe(404);
  expect(existsSync(join(team.bus.home.transcripts, "ann"))).toBe(!deleteHistory);
});
