import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { PLATFORM } from "../../src/adapters/distribution.ts";
import { startExecutable } from "../support/executable.ts";
import { until } from "../support/rest.ts";
import { bzip2, folderWith, type Item, printing, type Shop, startShelf, startShop, tar, tarGz, zip } from "./shelf.ts";

const binary = (archive: string, more = {}) => ({ binary: { [PLATFORM]: { archive, cmd: "./agent", ...more } } });
const release = (version: string) => tarGz([{ name: "agent", text: printing(version) }]);
const kept = ({ bus }: { bus: { home: { adapters: string } } }) => readdirSync(join(bus.home.adapters, "mine"));

async function withArchive(reply: Parameters<Shop["shelf"]["put"]>[1], more = {}, flags = {}) {
  const shop = await startShop(flags);
  const distribution = binary(shop.shelf.put("/download", reply), more);
  await shop.operator.post("/api/adapters", { id: "mine", version: "1.0", distribution });
  return shop;
}

/** Sends the first half of `bytes`, and the rest when `go` is called. */
function held(bytes: Uint8Array) {
  const gate = Promise.withResolvers<void>();
  async function* halves() {
    yield bytes.subarray(0, bytes.length >> 1);
    await gate.promise;
    yield bytes.subarray(bytes.length >> 1);
  }
  return { reply: () => new Response(halves() as any), go: gate.resolve };
}

const TREE: Item[] = [
  { name: "app/bin/real", text: '#!/bin/sh\ncd "$(dirname "$0")"; cat ../lib/data.txt; ./helper\n' },
  { name: "app/bin/agent", type: "symlink", linkname: "real" },
  { name: "app/bin/helper", text: printing("helper"), mode: 0o755 },
  { name: "app/lib/data.txt", text: "sibling " },
];

const MISSING = ["bzip2", "zip"].filter((program) => !Bun.which(program));
if (MISSING.length && process.env.CI) throw new Error(`These tests need ${MISSING.join(" and ")}.`);
if (MISSING.length) console.warn(`Archives that need ${MISSING.join(" or ")} are left out. Install it to test them.`);

/** The cases whose archive this machine has the program to make. */
const makeable = <Case extends unknown[]>(cases: Case[]): Case[] =>
  cases.filter(([name]) => !MISSING.some((program) => (program === "zip" ? /^zip -/ : /bz2|-cjf/).test(String(name))));

test.each(
  makeable([
    ["tar.gz", () => tarGz(TREE)],
    ["tar.bz2", async () => bzip2(await tar(TREE))],
    ["tar", () => tar(TREE)],
    ["zip", async () => zip(TREE)],
  ]),
)("a %s archive keeps its sibling files, links and modes, and cmd may have backslashes", async (_, make) => {
  const archive = await make();
  const sha256 = Bun.SHA256.hash(archive, "hex").toUpperCase();
  const shop = await withArchive(archive, { cmd: "./app\\bin\\agent", sha256 });
  const events = await shop.operator.events();
  expect((await shop.install()).body).toMatchObject({ install: "managed", installed_version: "1.0", progress: null });
  expect(await shop.output()).toBe("sibling helper");
  expect(kept(shop)).toHaveLength(1);
  expect(await events.first("adapter.progress", ({ step }) => step === "unpacking")).toMatchObject({ id: "mine" });
});

test.skipIf(MISSING.includes("bzip2"))("bzip2 of several blocks and streams is read whole", async () => {
  const text = Buffer.from(crypto.getRandomValues(new Uint8Array(65_536)))
    .toString("hex")
    .repeat(10);
  const whole = await tar([
    { name: "data", text },
    { name: "agent", text: '#!/bin/sh\ncat "$(dirname "$0")/data"' },
  ]);
  const shop = await withArchive(
    Buffer.concat([await bzip2(whole.subarray(0, 1e6)), await bzip2(whole.subarray(1e6))]),
  );
  await shop.install();
  expect((await shop.output()) === text).toBe(true);
});

test.each(
  makeable([
    ["tar --format=v7 -czf out agent données"],
    ["ln agent twin && tar -czf out agent twin données agent twin"],
    ["tar -cjf out agent données && head -c 700 /dev/zero >> out"],
    ["zip -q - agent données > out"],
  ]),
)("an archive made by `%s` is unpacked", async (line) => {
  const folder = folderWith({ agent: '#!/bin/sh\ncat "$(dirname "$0")/données"', données: "sibling" });
  await Bun.$`sh -c ${line}`.cwd(folder).env({ PATH: Bun.env.PATH });
  const shop = await withArchive(await Bun.file(join(folder, "out")).bytes());
  await shop.install();
  expect(await shop.output()).toBe("sibling");
});

test("a file of the user's beside the installs is left alone", async () => {
  const shop = await withArchive(printing("bare"));
  folderWith({ "mine/notes.txt": "" }, shop.bus.home.adapters);
  await shop.install();
  expect(kept(shop)).toContain("notes.txt");
});

test("a bare executable is installed, and uninstalling leaves nothing", async () => {
  const shop = await withArchive(printing("bare"), { cmd: "bin/agent" });
  await shop.install();
  expect(await shop.output()).toBe("bare");
  const after = await shop.operator.post("/api/adapters/mine/uninstall");
  expect(after).toMatchObject({ install: null, installed_version: null, launchable: false });
  expect(existsSync(join(shop.bus.home.adapters, "mine"))).toBe(false);
});

test("a checksum is of the file, even where the server calls it gzip-encoded", async () => {
  const archive = await release("1");
  const reply = () => new Response(archive, { headers: { "content-encoding": "gzip" } });
  const shop = await withArchive(reply, { sha256: Bun.SHA256.hash(archive, "hex") });
  expect((await shop.install()).status).toBe(200);
});

const agent: Item = { name: "agent", text: printing("2") };
const symlink = (name: string, linkname: string): Item => ({ name, type: "symlink", linkname });
const zeros: Item = { name: "zeros", text: new Uint8Array(3 << 20) };
const sparse = { name: "holes", pax: { "GNU.sparse.major": "1" } };
const withWrongCrc = (archive: Buffer) => {
  const at = archive.indexOf("PK\x01\x02") + 16;
  return archive.fill(0, at, at + 4);
};
const cutOff = async (bytes: Promise<Uint8Array>) => (await bytes).slice(0, -40);

test.each(
  makeable<[string, () => unknown, RegExp, object?]>([
    ["a wrong checksum", () => release("2"), /sha256 checksum .* not 0000/, { sha256: "0".repeat(64) }],
    ["a missing file", () => () => new Response(null, { status: 404 }), /answered 404/],
    ["a web page", () => "<html>Sign in</html>", /not a tar.gz/],
    ["an empty file", () => "", /not a tar.gz/],
    ["a cut-off tar.gz", () => cutOff(release("2")), /could not be unpacked/],
    ["a cut-off tar.bz2", () => cutOff(tar([agent]).then(bzip2)), /could not be unpacked/],
    ["a cut-off zip", () => zip([agent]).slice(0, -40), /could not be unpacked/],
    ["a damaged zip", () => withWrongCrc(Buffer.from(zip([agent]))), /agent is damaged/],
    ["a sparse file", () => tarGz([agent, sparse]), /holes .* sparse file/],
    ["no such cmd", () => tarGz([{ name: "other" }]), /no file agent; at its top it holds other/],
    ["a path that climbs out", () => tarGz([agent, { name: "a/../../../../escaped" }]), /leads outside/],
    ["the same with backslashes", () => tarGz([agent, { name: "..\\..\\..\\escaped" }]), /leads outside/],
    ["the same in a zip", () => zip([agent, { name: "../../../escaped" }]), /invalid relative path/],
    ["a link out", () => tarGz([agent, symlink("up", "../../.."), { name: "up/escaped" }]), /leads outside/],
    ["a link out in a zip", () => zip([symlink("agent", "../../../token")]), /leads outside/],
    [
      "links that lead out together",
      () => tarGz([agent, symlink("a", "."), symlink("b", "a/a/a/../../..")]),
      /outside/,
    ],
    ["a file under a link", () => tarGz([agent, symlink("a", "."), { name: "a/escaped" }]), /could not be unpacked/],
    ["a hard link out", () => tarGz([{ name: "agent", type: "link", linkname: "../../../token" }]), /leads outside/],
    ["a tar.gz that unpacks to too much", () => tarGz([agent, zeros]), /limit of 1 MiB.*unpackLimit/],
    ["the same as tar.bz2", () => tar([agent, zeros]).then(bzip2), /limit of 1 MiB/],
    ["the same as zip", () => zip([agent, zeros]), /limit of 1 MiB/],
    ["too many empty files", () => zip(Array.from({ length: 300 }, (_, at) => ({ name: `${at}` }))), /limit of 1 MiB/],
    ["a download that is too large", () => tar([agent, zeros]), /limit of 1 MiB/],
  ]),
)("an upgrade with %s leaves the working version, and the next try heals it", async (_, make, detail, more = {}) => {
  const shop = await withArchive(await release("1"), {}, { unpackLimit: 1 });
  await shop.install();
  const before = kept(shop);
  const upgrade = async (reply: any, more?: object) => {
    const distribution = binary(shop.shelf.put("/next", reply), more);
    const edited = await shop.operator.patch("/api/adapters/mine", { version: "2.0", distribution });
    expect(edited).toMatchObject({ upgradable: true, installed_version: "1.0" });
    return (await shop.install()).body;
  };
  expect((await upgrade(await make(), more)).detail).toMatch(detail);
  expect(kept(shop)).toEqual(before);
  expect(existsSync(join(shop.bus.home.root, "escaped"))).toBe(false);
  expect(await shop.output()).toBe("1");
  expect(await upgrade(await release("2"))).toMatchObject({ installed_version: "2.0", upgradable: false });
  expect(await shop.output()).toBe("2");
});

test("an absolute path in an archive is refused", async () => {
  const shop = await withArchive("");
  const outside = join(shop.bus.folder, "escaped");
  shop.shelf.put("/download", await tarGz([agent, { name: outside }]));
  expect((await shop.install()).body.detail).toMatch(/leads outside/);
  expect(existsSync(outside)).toBe(false);
});

test("a download that is cut off installs nothing", async () => {
  using server = Bun.listen({
    hostname: "127.0.0.1",
    port: 0,
    socket: { data: (socket) => void socket.end("HTTP/1.1 200 OK\r\ncontent-length: 500\r\n\r\n#!/bin/sh\n") },
  });
  const shop = await startShop();
  await shop.operator.post("/api/adapters", { id: "mine", distribution: binary(`http://127.0.0.1:${server.port}/a`) });
  expect((await shop.install()).body.detail).toMatch(/Could not download/);
  expect(kept(shop)).toEqual([]);
});

test("two installs at once download once, and both get the answer", async () => {
  const download = held(await release("1"));
  const shop = await withArchive(download.reply);
  const first = shop.install();
  await until(() => shop.shelf.asked.length);
  const second = shop.bus.app.adapters.install("custom:MINE");
  expect((await shop.operator.get("/api/adapters/mine")).progress.step).toBe("downloading");
  download.go();
  expect([(await first).body.install, (await second).install]).toEqual(["managed", "managed"]);
  expect(shop.shelf.asked).toEqual(["/download"]);
});

test.each([
  ["DELETE", "/install"],
  ["POST", "/uninstall"],
  ["DELETE", ""],
])("%s …%s stops an install and leaves none of it", async (method, path) => {
  const shop = await withArchive(held(await release("1")).reply);
  const install = shop.install();
  await until(() => shop.shelf.asked.length);
  expect((await shop.operator.send(method, `/api/adapters/mine${path}`)).status).toBe(200);
  expect((await install).body.detail).toMatch(/cancelled/);
  expect(readdirSync(shop.bus.home.adapters, { recursive: true }).filter((name) => name !== "mine")).toEqual([]);
});

test("a version that a seat was started from outlasts its upgrade, until the bus restarts", async () => {
  const shop = await withArchive(await release("1"));
  await shop.install();
  await shop.install();
  expect(kept(shop)).toHaveLength(1);
  const { command } = await shop.bus.app.adapters.launch("mine");
  await shop.install();
  expect(existsSync(command[0]!)).toBe(true);
  await shop.bus.restart();
  await until(() => kept(shop).length === 1);
  expect(await shop.output()).toBe("1");
});

test("a bus killed in mid-upgrade comes back with the working version and clears the remains", async () => {
  const shelf = startShelf();
  const bus = await startExecutable([], shelf.env);
  const distribution = binary(shelf.put("/download", await release("1")));
  await bus.operator.post("/api/adapters", { id: "mine", version: "1.0", distribution });
  await bus.operator.post("/api/adapters/mine/install");
  const before = kept({ bus });
  shelf.put("/download", held(await release("2")).reply);
  const upgrade = bus.operator.post("/api/adapters/mine/install").catch(() => "cut off");
  await until(() => kept({ bus }).some((name) => name.endsWith(".download")));
  await bus.kill();
  expect(await upgrade).toBe("cut off");
  await bus.restart();
  expect(await bus.operator.get("/api/adapters/mine")).toMatchObject({ launchable: true, progress: null });
  await until(() => Bun.deepEquals(kept({ bus }), before));
  // As tar.bz2, it also shows that the executable has the thread that unpacks it.
  shelf.put("/download", await (MISSING.includes("bzip2") ? tarGz([agent]) : tar([agent]).then(bzip2)));
  expect((await bus.operator.post("/api/adapters/mine/install")).install).toBe("managed");
}, 120_000);
