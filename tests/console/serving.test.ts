import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratch, startBus } from "../support/bus.ts";

test("every address of the console serves the page, under a strict policy", async () => {
  const { guest } = await startBus();
  for (const path of [
    "/",
    "/threads/abc",
    "/threads/abc/7",
    "/settings",
    "/settings/agents/x",
    "/needs-you",
    "/search?q=a",
  ]) {
    const { status, headers } = await guest.send("GET", path);
    expect([path, status, headers.get("content-type")]).toEqual([path, 200, "text/html; charset=utf-8"]);
    expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'.*frame-ancestors 'none'$/);
    expect(headers.get("content-security-policy")).not.toMatch(/unsafe|\*|https?:/);
  }
  for (const path of ["/api/nothing", "/assets/nothing.js", "/assets/index.html", "/assets/..%2Fapp.js"]) {
    expect([path, (await guest.send("GET", path)).status]).toEqual([path, 404]);
  }
});

test("files are cached for good, and compressed for a client that takes it", async () => {
  const { guest } = await startBus();
  const script = (await guest.get("/")).match(/src="(.+?)"/)[1];
  const [packed, plain] = [
    await guest.send("GET", script),
    await guest.send("GET", script, undefined, { "accept-encoding": "identity" }),
  ];
  expect(packed.headers.get("cache-control")).toContain("immutable");
  expect([packed, plain].map(({ headers }) => headers.get("content-encoding"))).toEqual(["gzip", null]);
  expect(plain.body).toBe(packed.body);
});

test("the folder picker lists folders, linked ones too, for the operator alone", async () => {
  const { operator, guest, env } = await startBus();
  for (const name of ["b10", "b9/.git", ".hidden"]) mkdirSync(join(env.HOME!, name), { recursive: true });
  await Bun.write(join(env.HOME!, "file.txt"), "");
  symlinkSync(scratch(), join(env.HOME!, "a-link"));
  symlinkSync(join(env.HOME!, "gone"), join(env.HOME!, "broken"));
  const { path, folders } = await operator.get("/api/folders");
  expect(path).toBe(env.HOME);
  expect(folders.map(({ name, is_repository }: any) => [name, is_repository])).toEqual([
    ["a-link", false],
    ["b9", true],
    ["b10", false],
  ]);
  expect((await operator.get("/api/folders?path=/")).parent).toBeNull();
  expect((await operator.send("GET", "/api/folders?path=~/file.txt")).body.detail).toContain("not a folder");
  expect((await guest.send("GET", "/api/folders")).status).toBe(401);
});

test.each(["a repository", "a plain folder"])(
  "files of %s are found by name first, without its dependencies",
  async (kind) => {
    const bus = await startBus();
    const workspace = scratch();
    for (const name of ["cart/a.ts", "src/deep/Cart.ts", "src/mycart.ts", "node_modules/cart.js", "other.ts"]) {
      await Bun.write(join(workspace, name), "");
    }
    await Bun.write(join(workspace, ".gitignore"), "node_modules\n");
    if (kind === "a repository") await Bun.$`git init -q`.cwd(workspace);
    const path = `/api/threads/${await bus.thread({ workspace })}/files?q=cart`;
    expect(await bus.operator.get(path)).toEqual(["src/deep/Cart.ts", "src/mycart.ts", "cart/a.ts"]);
    expect((await bus.guest.send("GET", path)).status).toBe(401);
    expect(await bus.operator.get(`/api/threads/${await bus.thread()}/files?q=cart`)).toEqual([]);
  },
);
