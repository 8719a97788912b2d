import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { startBus } from "../support/bus.ts";
import { folderWith, skill } from "./shelf.ts";

async function withPack() {
  const bus = await startBus();
  const source = folderWith({
    "a/review/SKILL.md": skill("review"),
    "a/review/notes.txt": "notes",
    "b/SKILL.md": skill("test"),
  });
  await bus.operator.post("/api/skills", { source, name: "pack" });
  const inHome = (path: string) => join(bus.env.HOME!, path);
  const cell = async (agent: string) => (await bus.operator.get("/api/skills/pack")).skills[0].cells[agent];
  return { ...bus, source, inHome, cell };
}

test("a cell is a link into the agent's folder, and goes when its skill or its pack does", async () => {
  const { operator, inHome, cell, source } = await withPack();
  for (const path of ["review/claude", "review/claude", "test/claude", "review/qwen"])
    await operator.put(`/api/skills/pack/${path}`);
  expect(readFileSync(inHome(".claude/skills/review/notes.txt"), "utf8")).toBe("notes");
  await operator.delete("/api/skills/pack/review/qwen");
  expect([(await cell("claude")).state, (await cell("qwen")).state]).toEqual(["linked", "unlinked"]);
  rmSync(join(source, "b"), { recursive: true });
  folderWith({ "a/review/notes.txt": "newer" }, source);
  await operator.post("/api/skills/pack/update");
  expect(readdirSync(inHome(".claude/skills"))).toEqual(["review"]);
  rmSync(source, { recursive: true });
  expect((await operator.send("POST", "/api/skills/pack/update")).status).toBe(400);
  expect(readFileSync(inHome(".claude/skills/review/notes.txt"), "utf8")).toBe("newer");
  await operator.delete("/api/skills/pack");
  expect([readdirSync(inHome(".claude/skills")), await operator.get("/api/skills")]).toEqual([[], []]);
});

test("a custom agent is a column once it declares a folder, and its own comes before the shared store", async () => {
  const { operator, inHome, cell } = await withPack();
  await operator.post("/api/adapters", { id: "mine", distribution: { command: { cmd: "cat" } } });
  expect(await cell("mine")).toBeUndefined();
  expect((await operator.send("PUT", "/api/skills/pack/review/mine")).status).toBe(409);
  await operator.patch("/api/adapters/mine", { shared_skills: true, skills_dir: "~/own" });
  expect((await operator.put("/api/skills/pack/review/mine")).path).toBe(inHome("own/review"));
  expect(existsSync(inHome(".agents"))).toBe(false);
  await operator.patch("/api/adapters/mine", { skills_dir: null });
  expect((await operator.put("/api/skills/pack/review/mine")).path).toBe(inHome(".agents/skills/review"));
  expect((await cell("codex")).state).toBe("shared");
  await operator.patch("/api/adapters/mine", { enabled: false });
  expect(await cell("mine")).toBeUndefined();
  await operator.delete("/api/skills/pack");
  expect([...readdirSync(inHome("own")), ...readdirSync(inHome(".agents/skills"))]).toEqual([]);
});

test.each<[string, (path: string, bus: any) => unknown]>([
  ["A folder", (path) => mkdirSync(path)],
  ["A file", (path) => Bun.write(path, "")],
  ["A link to", (path) => symlinkSync("nowhere", path)],
  [
    "of another pack",
    async (_, { operator, source }) => {
      await operator.post("/api/skills", { source, name: "other" });
      await operator.put("/api/skills/other/review/claude");
    },
  ],
])("what is in the way (%s) is named, and never touched", async (what, put) => {
  const bus = await withPack();
  await bus.operator.put("/api/skills/pack/test/claude");
  await put(bus.inHome(".claude/skills/review"), bus);
  expect(await bus.cell("claude")).toMatchObject({ state: "blocked", detail: expect.stringContaining(what) });
  for (const method of ["PUT", "DELETE"]) {
    expect((await bus.operator.send(method, "/api/skills/pack/review/claude")).status).toBe(409);
  }
  await bus.operator.delete("/api/skills/pack");
  expect(readdirSync(bus.inHome(".claude/skills"))).toEqual(["review"]);
});

test("a pack from git is named after its repository, and takes no file from outside it", async () => {
  const { operator, home, folder, env } = await startBus();
  const repository = folderWith({ "SKILL.md": skill("review"), "real.txt": "inside" }, join(folder, "my-skills.git"));
  symlinkSync(home.token, join(repository, "outside.txt"));
  symlinkSync("real.txt", join(repository, "alias.txt"));
  await Bun.$`git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a`
    .cwd(repository)
    .env(env)
    .quiet();
  const pack = await operator.post("/api/skills", { source: `file://${repository}` });
  expect(pack).toMatchObject({ name: "my-skills", skills: [{ name: "review", description: "Use it for review." }] });
  expect(readdirSync(join(home.skills, "my-skills/review")).sort()).toEqual(["SKILL.md", "alias.txt", "real.txt"]);
  expect((await operator.send("POST", "/api/skills", { source: `file://${folder}/none` })).status).toBe(502);
  expect(readdirSync(home.skills)).toEqual(["my-skills"]);
});

test.each([
  ["x/skill.md", `\uFEFF\r\n${skill("review").replaceAll("\n", "\r\n")}`, { name: "review", problem: null }],
  [
    "x/SKILL.md",
    "---\nName: review\ndescription: >\n  Two\n  lines\n---",
    { name: "review", description: "Two lines" },
  ],
  ["My Skill/SKILL.md", "# No header", { name: "My-Skill", problem: expect.stringContaining("---") }],
  ["x/SKILL.md", skill("../../up"), { name: "x" }],
  ["x/SKILL.md", Buffer.from(skill("review"), "utf16le"), { name: "x", problem: expect.stringContaining("UTF-8") }],
])("%s as people save it, case %#", async (name, text, expected) => {
  const { operator } = await startBus();
  expect((await operator.post("/api/skills", { source: folderWith({ [name]: text }) })).skills).toMatchObject([
    expected,
  ]);
});

test.each([
  [{ "README.md": "" }, /no folder in it holds a SKILL.md/],
  [{ "a/SKILL.md": skill("same"), "b/SKILL.md": `${skill("same")}More.` }, /both hold a skill named same/],
])("a source with %j is refused", async (files, detail) => {
  const { operator } = await startBus();
  expect((await operator.send("POST", "/api/skills", { source: folderWith(files) })).body.detail).toMatch(detail);
  expect(await operator.get("/api/skills")).toEqual([]);
});

test("edits made through a link outlast an update and a removal, and an untouched copy is not kept", async () => {
  const { operator } = await withPack();
  const { path } = await operator.put("/api/skills/pack/review/claude");
  const file = (folder: string) => Bun.file(join(folder, "SKILL.md"));
  expect((await operator.post("/api/skills/pack/update")).kept).toBeNull();
  await file(path).write("mine");
  const { kept } = await operator.post("/api/skills/pack/update");
  expect(await file(join(kept, "review")).text()).toBe("mine");
  expect(await file(path).text()).toBe(skill("review"));
  folderWith({ "notes.md": "more" }, path);
  const removed = await operator.delete("/api/skills/pack");
  expect(await Bun.file(join(removed.kept, "review/notes.md")).text()).toBe("more");
  expect(await operator.get("/api/skills")).toEqual([]);
});

test("a pack that was put in the library by hand is kept when it is removed", async () => {
  const { operator, home } = await startBus();
  folderWith({ "own/review/SKILL.md": skill("review") }, home.skills);
  const { kept } = await operator.delete("/api/skills/own");
  expect(await Bun.file(join(kept, "review/SKILL.md")).text()).toBe(skill("review"));
});

test("a name that climbs out of the library finds nothing", async () => {
  const { operator } = await withPack();
  expect((await operator.send("DELETE", "/api/skills/..%2F")).status).toBe(404);
  expect((await operator.send("PUT", "/api/skills/pack/..%2Fpack%2Freview/claude")).status).toBe(404);
});
