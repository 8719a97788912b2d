import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync, readdirSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { homeAt } from "../../src/home.ts";
import { scratch, startBus } from "../support/bus.ts";
import { runParley } from "../support/executable.ts";

const PNG = new Uint8Array(Buffer.from("89504e470d0a1a0a0000", "hex"));

test("a backup made while agents post is whole, and restoring it brings the bus back", async () => {
  const bus = await startBus();
  const { home, env, operator } = bus;
  const messages = `/api/threads/${await bus.thread()}/messages`;
  const first = await operator.post(messages, { content: "zebra", images: [{ data: PNG.toBase64() }] });
  await operator.put("/api/settings", { turn_limit: 5 });
  await Bun.write(join(home.transcripts, "alice/one.jsonl"), "{}\n");
  await Bun.write(join(home.skills, "mine/SKILL.md"), "# Mine\n");
  await Bun.write(join(home.adapters, "alice/program"), "can be installed again");

  const folder = join(bus.folder, "copies/today");
  const backup = runParley(["backup", folder], { env });
  while (Bun.peek.status(backup) === "pending") await operator.post(messages, { content: "more" });
  expect(await backup).toEqual({ code: 0, stdout: `${folder}\n`, stderr: "" });
  const copy = homeAt(folder);
  for (const path of [folder, copy.database, copy.token]) expect(statSync(path).mode & 0o077).toBe(0);
  expect(readdirSync(folder).sort()).toEqual([
    "acp-transcripts",
    "config.jsonc",
    "parley.db",
    "skills",
    "token",
    "uploads",
  ]);
  using db = new Database(copy.database, { readonly: true });
  const whole =
    "select last_seq = (select count(*) from messages), (select * from pragma_integrity_check) from threads";
  expect(db.query(whole).values()).toEqual([[1, "ok"]]);

  await operator.post(messages, { content: "afterwards" });
  await bus.restart(() => {
    rmSync(home.root, { recursive: true });
    renameSync(folder, home.root);
  });
  expect((await operator.get("/api/search?q=zebra")).total).toBe(1);
  expect((await operator.get("/api/search?q=afterwards")).total).toBe(0);
  expect(await (await fetch(bus.url + first.metadata.attachments[0].url)).bytes()).toEqual(PNG);
  expect((await operator.get("/api/settings")).turn_limit).toBe(5);
});

test("an empty folder is filled where it is, also through a link", async () => {
  const bus = await startBus();
  const [folder, link] = [scratch(), join(scratch(), "link")];
  symlinkSync(folder, link);
  const { ino } = statSync(folder);
  expect((await runParley(["backup", link], { env: bus.env })).code).toBe(0);
  expect([statSync(folder).ino, readdirSync(folder).sort()]).toEqual([ino, ["parley.db", "token"]]);
  for (const name of readdirSync(folder)) expect(statSync(join(folder, name)).mode & 0o077).toBe(0);
});

test("a stopped bus is backed up into its home, and nothing is ever overwritten", async () => {
  const bus = await startBus();
  await bus.app.stop();
  const { folder } = JSON.parse((await runParley(["backup", "--json"], { env: bus.env })).stdout);
  expect(folder).toStartWith(bus.home.backups);
  expect(existsSync(homeAt(folder).database)).toBe(true);
  const refused = async (to: string) => (await runParley(["backup", to], { env: bus.env })).stderr;
  expect(await refused(folder)).toContain("is not empty");
  expect(await refused(join(bus.home.skills, "copy"))).toContain("inside what is backed up");
  expect(await runParley(["backup"])).toMatchObject({ code: 1, stderr: expect.stringContaining("no database") });
});
