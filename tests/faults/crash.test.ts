import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/bus.ts";
import { startExecutable } from "../support/executable.ts";
import { connectMcp } from "../support/mcp.ts";
import { until } from "../support/rest.ts";

test("50 rounds of kill -9 under load lose nothing that was acknowledged, and store nothing twice", async () => {
  const bus = await startExecutable(["--rate-limit", "0"]);
  const mcp = await connectMcp(bus.url);
  const agents = await Promise.all(Array.from({ length: 6 }, (_, at) => mcp.join({ thread_name: `thread ${at % 3}` })));
  const acknowledged = new Map<string, string>();
  const copy = join(scratch(), "copy.db");

  // An agent repeats a post that got no answer, with the token that it had.
  const sent = agents.map(() => 0);
  async function postUntilCutOff(agent, at: number) {
    for (;;) {
      const content = `numbat ${at} ${sent[at]}`;
      const reply = await agent.post(content).catch(() => undefined);
      if (!reply) return;
      if (reply.error === "SeqMismatchError") continue;
      expect(reply.error).toBeUndefined();
      acknowledged.set(reply.msg_id, content);
      sent[at]!++;
    }
  }

  for (let round = 0; round < 50; round++) {
    const goal = acknowledged.size + 5 + ((round * 7) % 23);
    const load = Promise.all(agents.map(postUntilCutOff));
    await until(() => acknowledged.size >= goal);
    if (round % 3 === 0) await bus.guest.get("/api/search?q=numbat&limit=1");
    await bus.kill();
    await load;
    // A copy is checked, so that the bus itself has to recover the log.
    for (const suffix of ["", "-wal"]) cpSync(bus.home.database + suffix, copy + suffix);
    using db = new Database(copy);
    expect(db.query("pragma integrity_check").values()).toEqual([["ok"]]);
    expect(db.query("pragma foreign_key_check").all()).toEqual([]);
    const rows = db
      .query<any, []>("select id || '.' || seq as id, content from messages join threads on threads.key = thread_key")
      .all();
    const stored = new Map(rows.map(({ id, content }) => [id, content]));
    expect([...acknowledged].filter(([id, content]) => stored.get(id) !== content)).toEqual([]);
    expect(new Set(stored.values()).size).toBe(rows.length);
    expect(db.query("select sum(last_seq) from threads").values()).toEqual([[rows.length]]);
    await bus.restart();
  }
  for (const [id, content] of [...acknowledged].filter((_, at) => at % 40 === 0)) {
    expect((await bus.guest.get(`/api/search?q="${content}"`)).results.map(({ message_id }) => message_id)).toEqual([
      id,
    ]);
  }
}, 300_000);

test("SIGTERM answers the open waits and leaves a clean home", async () => {
  const bus = await startExecutable();
  const ann = await (await connectMcp(bus.url)).join({ thread_name: "t" });
  const events = await bus.guest.events();
  const waiting = ann.wait({ timeout_ms: 600_000 });
  await until(async () => (await bus.guest.get(`/api/threads/${ann.thread_id}/agents`))[0].status === "waiting");
  expect(await bus.stop()).toBe(0);
  expect(await waiting).toMatchObject({ messages: [], reply_token: expect.any(String) });
  await until(() => events.ended);
  expect([bus.home.address, `${bus.home.database}-wal`].filter(existsSync)).toEqual([]);
});
