import { afterEach, expect, setSystemTime, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratch, startBus, type TestBus } from "../support/bus.ts";
import { connectMcp } from "../support/mcp.ts";
import { script } from "../support/scripted-agent.ts";
import { atRest, firstDecision, say, startPair } from "./seats.ts";

afterEach(() => setSystemTime());

async function member(bus: TestBus, thread_id: string, ide: string) {
  const mcp = await connectMcp(bus.url, { kind: "2.x on 2026" });
  const { reply_token } = await mcp.join({ thread_id, ide });
  return {
    claim: (paths: string[], more = {}) => mcp.json("files_claim", { reply_token, paths, ...more }),
    release: (paths?: string[]) => mcp.json("files_release", { reply_token, paths }),
  };
}

async function pair(workspace?: string) {
  const bus = await startBus();
  const thread = await bus.thread({ workspace });
  return { bus, thread, one: await member(bus, thread, "one"), two: await member(bus, thread, "two") };
}

test("what is free is granted, and the holder of the rest is named", async () => {
  const { one, two } = await pair(scratch());
  expect(await one.claim(["./src/api", "README.md"], { reason: "new routes" })).toEqual({
    claimed: ["src/api/**", "README.md"],
  });
  expect(await two.claim(["src/**/*.ts", "docs/**/*.md", "src/apis.ts"])).toEqual({
    claimed: ["docs/**/*.md", "src/apis.ts"],
    refused: [
      {
        path: "src/**/*.ts",
        held_by: "one",
        claim: "src/api/**",
        reason: "new routes",
        expires_at: expect.any(String),
      },
    ],
  });
  expect(await two.release(["src/api"])).toEqual({ released: [] });
  expect(await one.release(["src"])).toEqual({ released: ["src/api/**"] });
  expect((await two.claim(["src/**/*.ts"])).claimed).toEqual(["src/**/*.ts"]);
  expect(await one.release()).toEqual({ released: ["README.md"] });
});

test("of two agents that claim at once, one gets the file", async () => {
  const { one, two } = await pair();
  const replies = await Promise.all([one.claim(["a.ts"]), two.claim(["./a.ts"])]);
  expect(replies.flatMap(({ claimed }) => claimed)).toEqual(["a.ts"]);
});

test("threads on one folder see each other's claims, however the path is spelled", async () => {
  const folder = join(scratch(), "work {a,b}*");
  mkdirSync(join(folder, "app"), { recursive: true });
  symlinkSync("app", join(folder, "link"));
  const { bus, thread, one } = await pair(folder);
  await one.claim(["link/main.ts"]);
  const inner = await bus.thread({ workspace: join(folder, "app") });
  const neighbour = await member(bus, inner, "neighbour");
  for (const path of ["*.ts", "../app/main.ts", join(folder, "app/main.ts"), ".\\main.ts"])
    expect((await neighbour.claim([path])).refused).toMatchObject([{ held_by: "one", thread_id: thread }]);
  expect(await bus.operator.get(`/api/claims?thread_id=${inner}`)).toMatchObject([{ pattern: "app/main.ts" }]);
  for (const workspace of [scratch(), undefined, undefined]) {
    const stranger = await member(bus, await bus.thread({ workspace }), "stranger");
    expect(await stranger.claim(["app/main.ts"])).toEqual({ claimed: ["app/main.ts"] });
  }
});

test("a claim survives a restart, is renewed by claiming again, and expires", async () => {
  const { bus, one } = await pair();
  await one.claim(["a.ts", "b.ts"], { minutes: 1 });
  await one.claim(["b.ts"], { minutes: 10 });
  await bus.restart();
  expect((await bus.operator.get("/api/claims")).length).toBe(2);
  setSystemTime(Date.now() + 61_000);
  expect(await bus.operator.get("/api/claims")).toMatchObject([{ pattern: "b.ts", handle: "one" }]);
});

test("the operator releases a claim, and closing its thread ends the rest", async () => {
  const { bus, thread, one } = await pair();
  await one.claim(["a.ts", "b.ts"]);
  const [first, second] = await bus.operator.get("/api/claims");
  expect((await bus.guest.send("DELETE", `/api/claims/${first.id}`)).status).toBe(401);
  await bus.operator.delete(`/api/claims/${first.id}`);
  expect(await bus.operator.get("/api/claims")).toEqual([second]);
  await bus.operator.post(`/api/threads/${thread}/close`);
  expect(await bus.operator.get("/api/claims")).toEqual([]);
});

test("a bad call claims nothing", async () => {
  const { bus, thread, one } = await pair(scratch());
  for (const bad of [" ", "{a,b}".repeat(9), "a\0b"])
    expect((await one.claim(["a.ts", bad])).error).toBe("INVALID_ARGUMENT");
  const guest = await connectMcp(bus.url);
  expect((await guest.json("files_claim", { thread_id: thread, paths: ["a.ts"] })).error).toBe(
    "AUTHENTICATION_REQUIRED",
  );
  expect(await bus.operator.get("/api/claims")).toEqual([]);
});

test("a seat's edit of a file that another holds becomes a decision", async () => {
  const { bus } = await startPair();
  const thread = await bus.thread({ workspace: scratch() });
  const claim = { mcp: "files_claim", args: { paths: ["src/*.ts"] } };
  const write = (path: string) => ({ write: path, content: "x" });
  expect(await say(bus, thread, `@alice ${script(claim, write("src/a.ts"))}`)).toEndWith("written");
  expect(await say(bus, thread, `@bob ${script(write("src/a.md"))}`)).toBe("written");
  await bus.operator.post(`/api/threads/${thread}/messages`, { content: `@bob ${script(write("src/[id].ts"))}` });
  const decision = await firstDecision(bus);
  expect(JSON.stringify(decision)).toContain("alice");
  await bus.operator.post(`/api/decisions/${decision.id}`, {
    option: decision.options.find(({ kind }: any) => kind === "reject_once").id,
  });
  await atRest(bus, thread);
  expect((await bus.operator.get(`/api/threads/${thread}/messages`)).at(-1).content).toStartWith("error");
});

test("deleting a folder counts as an edit of the claimed files in it", async () => {
  const workspace = scratch();
  mkdirSync(join(workspace, "src"));
  const { bus, thread, one } = await pair(workspace);
  await one.claim(["src/a.ts"]);
  const holderOf = (path: string) => bus.app.team.claims.holderOf(path, "another", bus.app.bus.threads.get(thread));
  expect([holderOf("src")?.handle, holderOf("src/*.ts")]).toEqual(["one", undefined]);
});

test("the two tools cost little to list", async () => {
  const { tools } = await (await connectMcp((await startBus()).url)).client.listTools();
  const ours = tools.filter(({ name }: any) => name.startsWith("files_"));
  expect(ours.length).toBe(2);
  expect(JSON.stringify(ours).length).toBeLessThanOrEqual(950);
});
