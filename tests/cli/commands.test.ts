import { expect, test } from "bun:test";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createClient, Unreachable } from "../../src/cli/client.ts";
import { homeAt } from "../../src/home.ts";
import { SELF } from "../../src/self.ts";
import { cleanEnv, scratch, startBus, type TestBus } from "../support/bus.ts";
import { runParley, spawnParley } from "../support/executable.ts";
import { rest, until } from "../support/rest.ts";

const PNG = Buffer.from("89504e470d0a1a0a0000", "hex");
const HOSTILE = "red \x1B[31m title \x1B]0;x\x07 \x9B2J over\rwrite";

const on =
  (bus: TestBus) =>
  (...args: string[]) =>
    runParley(args, { env: bus.env, cwd: bus.folder });
const json = async (ended: Promise<{ stdout: string }>) => JSON.parse((await ended).stdout);
const say = (bus: TestBus, id: string, content: string) =>
  bus.operator.post(`/api/threads/${id}/messages`, { content });

/** A server that is no bus, and the bearers that it was sent. */
function stranger() {
  const bearers: (string | null)[] = [];
  const fetch = ({ headers }: Request) =>
    new Response(`${bearers.push(headers.get("authorization"))}`, { status: 404 });
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
  return { bearers, url: server.url.origin, [Symbol.dispose]: () => void server.stop(true) };
}

test("with no bus, a command exits with 3 and says how to start one", async () => {
  expect(await runParley(["threads"])).toMatchObject({
    code: 3,
    stdout: "",
    stderr: expect.stringContaining('"parley"'),
  });
  expect(JSON.parse((await runParley(["threads", "--json"])).stderr).error).toBe("UNAVAILABLE");
});

test("the home's token goes to the home's own bus, and nowhere else", async () => {
  const bus = await startBus();
  using other = stranger();
  const localhost = `${bus.url.replace("127.0.0.1", "localhost")}/mcp`;
  expect((await json(on(bus)("status", "--json", "--url", localhost))).caller).toBe("operator");
  expect((await on(bus)("status", "--url", other.url)).code).toBe(3);
  const proxied = { ...bus.env, HTTP_PROXY: other.url, http_proxy: other.url };
  expect((await runParley(["status"], { env: proxied })).code).toBe(0);
  // As after a power cut: the file is left, and its pid and port are now other programs'.
  await bus.app.stop();
  writeFileSync(bus.home.address, JSON.stringify({ url: other.url, pid: process.pid }));
  expect((await on(bus)("status")).code).toBe(3);
  expect((await on(bus)("stop")).stdout).toContain("No bus is running");
  expect(other.bearers).toEqual([null]);
});

test("a token is made, works from elsewhere for chat only, and is revoked", async () => {
  const bus = await startBus();
  const id = await bus.thread();
  const PARLEY_TOKEN = (await on(bus)("token", "create", "the Pi")).stdout.trim();
  const env = cleanEnv(scratch(), { PARLEY_URL: bus.url, PARLEY_TOKEN });
  expect((await runParley(["post", id, "hi", "--author", "pi"], { env })).stdout).toContain("as pi (guest)");
  expect((await runParley(["token", "list"], { env })).code).toBe(1);
  const { stdout } = await on(bus)("token", "list");
  expect(stdout).toContain("the Pi");
  expect(stdout).not.toContain(PARLEY_TOKEN);
  expect((await on(bus)("token", "revoke", "the Pi")).code).toBe(0);
  expect((await runParley(["threads"], { env })).code).toBe(1);
});

test("open prints a link to a thread that signs in", async () => {
  const bus = await startBus();
  const id = await bus.thread({ topic: "Plan" });
  const link = new URL((await on(bus)("open", "plan")).stdout);
  expect(link.origin + link.pathname).toBe(`${bus.url}/threads/${id}`);
  expect(await rest(bus.url).post("/api/sign-in", { code: link.hash.split("=")[1] })).toEqual({ token: bus.token });
});

test("a thread is named by its id or its whole topic, and never guessed", async () => {
  const bus = await startBus();
  const [first, second] = [await bus.thread({ topic: "Fix a/b?" }), await bus.thread({ topic: "fix  A/B?" })];
  expect(await on(bus)("post", "fix a/b?", "x")).toMatchObject({ code: 1, stderr: expect.stringContaining(first) });
  expect(await on(bus)("post", "fix", "x")).toMatchObject({ code: 1, stderr: expect.stringContaining("Did you mean") });
  await bus.operator.post(`/api/threads/${second}/close`);
  expect((await json(on(bus)("post", " FIX a/b?", "two", "words", "--json"))).id).toBe(`${first}.1`);
  const listed = await json(on(bus)("threads", "--json"));
  expect(listed.map(({ id }: any) => id).sort()).toEqual([first, second].sort());
  expect((await on(bus)("threads", "--status", "closed")).stdout).toMatch(new RegExp(`^ID.*\n${second} +closed.*\n$`));
});

test("post takes standard input, files and marks, and creates a thread on request", async () => {
  const bus = await startBus();
  const { env } = bus;
  const first = await json(runParley(["post", "New", "--create", "--json"], { env, stdin: "\uFEFFpiped\n" }));
  expect(first).toMatchObject({ content: "piped", author_kind: "operator", metadata: null });
  writeFileSync(join(bus.folder, "shot.png"), PNG);
  const flags = ["--attach", "shot.png", "--reply-to", "1", "--urgent", "--human-only", "--create", "--json"];
  expect(await json(on(bus)("post", "new", ...flags, "--", "--look"))).toMatchObject({
    content: "--look",
    reply_to_msg_id: first.id,
    priority: "urgent",
    human_only: true,
    metadata: { attachments: [{ type: "image", name: "shot.png" }] },
  });
  const refused = async (stdin: string | Uint8Array) =>
    (await runParley(["post", "other", "--create"], { env, stdin })).stderr;
  expect(await refused("x".repeat(2 ** 20 + 1))).toContain("1 MiB");
  expect(await refused(Buffer.from("\uFEFFwide", "utf16le"))).toContain("not UTF-8");
  expect(await refused("\n")).toContain("no text");
  expect((await bus.operator.get("/api/threads")).total).toBe(1);
});

test("tail prints the last messages, and follows each new one once across a restart", async () => {
  const bus = await startBus();
  const [id, other] = [await bus.thread(), await bus.thread()];
  for (const content of ["one", "two"]) await say(bus, id, content);
  expect((await on(bus)("tail", id, "-n", "1")).stdout).toMatch(/^\[2\] operator .*\n {2}two\n\n$/);
  const tail = spawnParley(["tail", id, "-f", "--json"], { env: bus.env });
  await until(() => tail.stdout.includes("two"));
  const long = "x".repeat(40_000);
  await say(bus, other, "elsewhere");
  await say(bus, id, long);
  await bus.restart();
  await say(bus, id, "after");
  await until(() => tail.stdout.includes("after"));
  await bus.operator.delete(`/api/threads/${id}`);
  const { code, stdout } = await tail.ended;
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).content),
  ).toEqual(["one", "two", long, "after"]);
  expect(code).toBe(1);
});

test("search finds words, in all threads or one", async () => {
  const bus = await startBus();
  const [id, other] = [await bus.thread({ topic: "Here" }), await bus.thread()];
  await say(bus, id, "the cache is stale");
  await say(bus, other, "a stale & odd cache");
  expect(await json(on(bus)("search", "stale", "cache", "--json"))).toHaveLength(2);
  expect((await on(bus)("search", "stale", "-t", "here")).stdout).toMatch(
    /^\S+\.1 {2}Here .*\n {2}the cache is stale\n$/,
  );
});

test("export writes Markdown that stands alone", async () => {
  const bus = await startBus();
  const id = await bus.thread({ topic: "Notes" });
  await bus.operator.post(`/api/threads/${id}/messages`, { content: "see 語", images: [{ data: PNG.toBase64() }] });
  const { stdout } = await on(bus)("export", "notes");
  expect(stdout).toMatch(/^# Notes\n.*see 語.*data:image\/png;base64/s);
  await on(bus)("export", id, "-o", "out.md");
  expect(await Bun.file(join(bus.folder, "out.md")).text()).toBe(stdout);
});

test("export replaces a file only when forced, and only with a whole export", async () => {
  const bus = await startBus();
  await bus.thread({ topic: "Notes" });
  const folder = scratch();
  const file = join(folder, "mine.md");
  writeFileSync(file, "mine");
  expect(await on(bus)("export", "notes", "-o", file)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--force"),
  });
  using dying = Bun.listen({
    hostname: "127.0.0.1",
    port: 0,
    socket: {
      data(socket, request) {
        const body = '{"id":"a"}';
        const length = request.includes("/export") ? 1000 : body.length;
        socket.end(`HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: ${length}\r\n\r\n${body}`);
      },
    },
  });
  expect((await on(bus)("export", "a", "-o", file, "--force", "--url", `127.0.0.1:${dying.port}`)).code).toBe(3);
  expect([readdirSync(folder), readFileSync(file, "utf8")]).toEqual([["mine.md"], "mine"]);
  await on(bus)("export", "notes", "-o", file, "--force");
  expect(readFileSync(file, "utf8")).toBe((await on(bus)("export", "notes", "-o", "-")).stdout);
});

test("text that starts with a dash is never taken for flags", async () => {
  const bus = await startBus();
  const id = await bus.thread();
  await on(bus)("post", id, "--", "-v is broken", "--json");
  expect(await bus.operator.get(`/api/threads/${id}/messages`)).toMatchObject([{ content: "-v is broken --json" }]);
  expect(await on(bus)("post", id, "-v is broken")).toMatchObject({ code: 2, stdout: "" });
  expect(JSON.parse((await on(bus)("--json", "bogus")).stderr)).toMatchObject({ error: "INVALID_ARGUMENT" });
});

test("a request waits for a bus that is busy, but not for one that answers nothing, or for a web page", async () => {
  const checked = Promise.withResolvers<void>();
  async function fetch({ url }: Request) {
    if (url.endsWith("/busy/health")) checked.resolve();
    if (url.includes("/page/")) return new Response("<p>", { headers: { "content-type": "text/html" } });
    await (url.includes("/busy/") ? checked.promise : new Promise(() => {}));
    return Response.json("done");
  }
  using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
  const get = (name: string, patienceMs: number) =>
    createClient({ home: homeAt(scratch()), env: {}, url: `${server.url}${name}`, patienceMs }).get("/api/status");
  expect(await get("busy", 3000)).toBe("done");
  for (const name of ["silent", "page"])
    expect(await get(name, 50).catch((error) => error)).toBeInstanceOf(Unreachable);
});

test("colour goes only to a terminal, and nobody's text drives one", async () => {
  const bus = await startBus();
  const id = await bus.thread();
  await say(bus, id, HOSTILE);
  async function onScreen(args: string[], more = {}) {
    const chunks: Uint8Array[] = [];
    const closed = Promise.withResolvers();
    const terminal = { data: (_: unknown, bytes: Uint8Array) => chunks.push(bytes.slice()), exit: closed.resolve };
    await Promise.all([
      Bun.spawn([...SELF, ...args], { env: { ...bus.env, ...more }, terminal }).exited,
      closed.promise,
    ]);
    return Buffer.concat(chunks).toString().replaceAll("\r\n", "\n");
  }
  expect(await onScreen(["tail", id])).toContain("\x1B[32moperator");
  for (const args of [
    ["tail", id],
    ["tail", id, "--json"],
    ["search", "title"],
    ["export", id],
  ]) {
    const screen = await onScreen(args, { NO_COLOR: "1" });
    expect(screen).toContain("title");
    expect(screen).not.toMatch(/[^\P{Cc}\n]/u);
  }
  expect((await on(bus)("tail", id)).stdout).not.toContain("\x1B");
  expect((await json(on(bus)("tail", id, "--json"))).content).toBe(HOSTILE);
});
