import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MIGRATIONS, openStore } from "../../src/store/open.ts";
import { scratch, startBus } from "../support/bus.ts";
import { connectMcp, contents } from "../support/mcp.ts";
import { PNG } from "../support/samples.ts";
import { scriptedAgent } from "../support/scripted-agent.ts";

/** A stopped bus with one thread, and the migrations of a later version that runs `sql`. */
async function beforeUpgrade(sql: string) {
  const bus = await startBus();
  await bus.thread({ topic: "kept" });
  await bus.app.stop();
  const later = scratch();
  cpSync(MIGRATIONS, later, { recursive: true });
  const path = join(later, "meta/_journal.json");
  const journal = JSON.parse(readFileSync(path, "utf8"));
  const last = journal.entries.at(-1);
  journal.entries.push({ ...last, idx: last.idx + 1, when: last.when + 1, tag: "later" });
  writeFileSync(path, JSON.stringify(journal));
  writeFileSync(join(later, "later.sql"), sql);
  return { bus, later };
}

test("the database is copied before a migration, and the older version then refuses it untouched", async () => {
  const { bus, later } = await beforeUpgrade("update threads set topic = 'migrated'");
  await (await openStore(bus.home, later)).close();
  const [copy, ...more] = readdirSync(bus.home.backups);
  using db = new Database(join(bus.home.backups, copy!));
  expect([db.query("select topic from threads").values(), more]).toEqual([[["kept"]], []]);
  const before = readFileSync(bus.home.database);
  await expect(bus.restart()).rejects.toThrow("written by a newer Parley");
  expect(readFileSync(bus.home.database).equals(before)).toBe(true);
});

test("a migration that fails leaves the database as it was", async () => {
  const { bus, later } = await beforeUpgrade("delete from threads;\n--> statement-breakpoint\nnonsense");
  await expect(openStore(bus.home, later)).rejects.toThrow();
  await bus.restart();
  expect((await bus.guest.get("/api/threads")).threads).toMatchObject([{ topic: "kept" }]);
});

test("a file that is not a database is refused untouched", async () => {
  const bus = await startBus();
  const text = "not a database ".repeat(100);
  await expect(bus.restart(() => writeFileSync(bus.home.database, text))).rejects.toThrow("is damaged");
  expect(readFileSync(bus.home.database, "utf8")).toBe(text);
});

// Each fixture is a home that a released version wrote, with what its API said about it. None is ever rewritten.
const FIXTURES = join(import.meta.dir, "../fixtures");

test.each([...new Bun.Glob("home-*.tar.gz").scanSync(FIXTURES)])(
  "%s opens whole, and its threads go on",
  async (name) => {
    const { replies, chat_token, reply_token, thread_id } = await Bun.file(
      join(FIXTURES, name.replace(".tar.gz", ".json")),
    ).json();
    const bus = await startBus();
    await bus.restart(async () => {
      rmSync(bus.home.database);
      await new Bun.Archive(await Bun.file(join(FIXTURES, name)).bytes()).extract(bus.home.root);
    });
    for (const [path, reply] of Object.entries(replies))
      expect({ [path]: await bus.operator.get(path) }).toMatchObject({ [path]: reply });

    const mcp = await connectMcp(bus.url, { bearer: chat_token });
    expect((await mcp.call("msg_get", { message_id: 1, thread_id })).content[1]).toMatchObject({
      type: "image",
      data: PNG,
    });
    const unread = await mcp.json("msg_wait", { reply_token, return_format: "json" });
    expect(contents(unread.messages)).toEqual(["a guest's reply", "@helper fix it", "Fixed."]);
    const { distribution } = scriptedAgent({ name: "helper" });
    await bus.operator.patch("/api/adapters/helper", { distribution });
    const answered = await mcp.json("msg_post", {
      reply_token: unread.reply_token,
      content: "@helper again",
      wait: true,
    });
    expect(contents(answered.messages)).toEqual(["Hello from helper"]);
  },
);
