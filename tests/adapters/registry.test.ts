import { expect, test } from "bun:test";
import { PLATFORM } from "../../src/adapters/distribution.ts";
import { isNewer } from "../../src/adapters/present.ts";
import { entry, printing, startShop, svg } from "./shelf.ts";

const build = { archive: "http://127.0.0.1:9/a.zip", cmd: "a" };
const npx = { package: "a@1.0.0", env: { NO_UPDATE: "1" }, future: true };
const uvx = { package: "a==1.0.0" };

test("starting the bus and listing adapters contact nobody", async () => {
  const { operator, shelf } = await startShop();
  expect(await operator.get("/api/adapters")).toHaveLength(14);
  expect(shelf.asked).toEqual([]);
});

test("the list is searched, marks what is added or unavailable, and loses only its bad entries", async () => {
  const { operator, shelf } = await startShop();
  const elsewhere = entry("elsewhere", { distribution: { binary: { "plan9-x86_64": build } } });
  const local = entry("local", { distribution: { command: { cmd: "cat" } } });
  shelf.list(
    null,
    entry("../bad"),
    entry("worse", { distribution: 7 }),
    entry("fine"),
    entry("claude-acp"),
    elsewhere,
    local,
  );
  const listed = await operator.get("/api/registry");
  expect(listed.map(({ id, added, available }: any) => [id, added, available])).toEqual([
    ["fine", false, true],
    ["claude-acp", true, true],
    ["elsewhere", false, false],
    ["local", false, false],
  ]);
  expect((await operator.send("POST", "/api/adapters", { registry_id: "elsewhere" })).body.detail).toMatch(/No build/);
  expect((await operator.send("POST", "/api/adapters", { registry_id: "worse" })).status).toBe(404);
  await operator.post("/api/adapters", { registry_id: "fine" });
  expect(await operator.get("/api/registry?q=FINE+does")).toMatchObject([{ id: "fine", added: true }]);
});

test.each([
  ["binary", { uvx, npx, binary: { [PLATFORM]: build } }],
  ["npx", { uvx, npx, binary: { "plan9-x86_64": build } }],
  ["uvx", { uvx, docker: { image: "a" } }],
])("adding picks %s, keeps the distribution verbatim and inlines the icon", async (channel, distribution) => {
  const { operator, shelf } = await startShop();
  shelf.list(entry("acme", { distribution, icon: shelf.put("/acme.svg", svg()) }));
  const added = await operator.post("/api/adapters", { registry_id: "acme" });
  expect(added.distribution).toEqual(distribution);
  expect(added).toMatchObject({ channel, custom: true, shared_skills: false, skills_dir: null, icon_mono: true });
  expect(added.icon).toBe(`data:image/svg+xml;base64,${btoa(svg())}`);
});

test.each([
  ["an error", () => new Response(null, { status: 503 })],
  ["a sign-in page", "<html>"],
  ["only bad entries", '{"agents": [1]}'],
])("when the registry answers with %s, the last good copy serves, also after a restart", async (_, reply) => {
  const { operator, shelf, bus } = await startShop();
  shelf.put("/registry.json", reply);
  expect((await operator.send("GET", "/api/registry")).status).toBe(502);
  shelf.list(entry("acme", { icon: `${shelf.url}/missing.svg` }));
  expect(await operator.get("/api/registry")).toMatchObject([{ id: "acme", offline: false }]);
  shelf.put("/registry.json", reply);
  await bus.restart();
  expect(await operator.get("/api/registry")).toMatchObject([{ id: "acme", offline: true }]);
  expect(await operator.post("/api/adapters", { registry_id: "acme" })).toMatchObject({ id: "acme", icon: null });
});

test("an upgrade follows the registry on the same channel, until the distribution is edited", async () => {
  const shop = await startShop();
  const { operator, shelf } = shop;
  const release = (version: string, text = printing(version)) => {
    const binary = { [PLATFORM]: { archive: shelf.put(`/${version}`, text), cmd: `a-${version}` } };
    shelf.list(entry("mine", { version, distribution: { binary } }));
  };
  release("1.9.0");
  await operator.post("/api/adapters", { registry_id: "mine" });
  await shop.install();
  release("1.10.0", "<html>");
  const versions = { remote_version: "1.10.0", installed_version: "1.9.0", upgradable: true };
  expect(await operator.post("/api/adapters/mine/versions")).toMatchObject(versions);
  expect((await shop.install()).status).toBe(502);
  expect(await shop.output()).toBe("1.9.0");
  release("1.10.0");
  expect((await shop.install()).body).toMatchObject({ installed_version: "1.10.0", upgradable: false });
  expect(await shop.output()).toBe("1.10.0");
  shelf.list(entry("mine", { version: "2.0.0" }));
  expect((await shop.install()).body.detail).toMatch(/cannot be installed via binary/);
  expect((await operator.patch("/api/adapters/mine", { name: "Mine" })).source).toBe("registry");
  const edited = await operator.patch("/api/adapters/mine", { distribution: { uvx } });
  expect(edited).toMatchObject({ source: "manual", remote_version: null });
});

test("a built-in that is not on npm is installed from the registry", async () => {
  const shop = await startShop();
  const binary = { [PLATFORM]: { archive: shop.shelf.put("/a", printing('cursor "$@"')), cmd: "dist/cursor-agent" } };
  shop.shelf.list(entry("cursor", { distribution: { binary } }));
  expect((await shop.install("cursor")).body).toMatchObject({ install: "managed", installed_version: "1.0.0" });
  expect(await shop.output("cursor")).toBe("cursor acp");
});

test.each([
  ["1.10.0", "1.9.0", true],
  ["1.9.0", "1.10.0", false],
  ["2026.07.23", "2026.07.23-e383d2b", false],
  ["2026.08.01", "2026.07.23-e383d2b", true],
  ["v1.0.0+b", "1.0.0", false],
])("%s is newer than %s: %p", (remote, local, expected) => expect(isNewer(remote, local)).toBe(expected));
