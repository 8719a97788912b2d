import { expect, test } from "bun:test";
import { SYSTEM } from "../../src/bus/messages.ts";
import { startBus } from "../support/bus.ts";
import { connectMcp } from "../support/mcp.ts";
import { until } from "../support/rest.ts";
import { noise } from "../support/samples.ts";

test("a thread with many past members lists its administrator and those online before them", async () => {
  const bus = await startBus();
  const mcp = await connectMcp(bus.url);
  const ann = await mcp.join({ thread_name: "t" });
  const bob = await mcp.join({ thread_name: "t" });
  const { agents, members, threads, participants } = bus.app.bus;
  const past = await bus.app.store.write(() =>
    Array.from({ length: 600 }, () => {
      const agent = agents.insert({ ide: "cursor" });
      members.join(threads.get(ann.thread_id), agent);
      return agent.id;
    }),
  );
  await until(() => bus.app.bus.presence.isOnline(past.at(-1)!));
  for (const id of [ann.id, ...past]) participants.kick(id);
  const listed = await bus.guest.get(`/api/threads/${ann.thread_id}/agents`);
  expect(listed.map(({ id }) => id)).toEqual([ann.id, bob.id, ...past.slice(-498)]);
});

test("a mention at the end of a message that is too long for one reply ends a wait for that agent", async () => {
  const bus = await startBus();
  const mcp = await connectMcp(bus.url);
  const ann = await mcp.join({ thread_name: "t", display_name: "ann" });
  const bob = await mcp.join({ thread_name: "t" });
  const waiting = ann.wait({ for_agent: "ann", timeout_ms: 600_000 });
  await until(async () => (await bus.guest.get(`/api/threads/${ann.thread_id}/agents`))[0].status === "waiting");
  await bob.post(`${"word ".repeat(20_000)} @ann`);
  expect((await waiting).messages).toHaveLength(1);
});

test("a long history of edits comes a page at a time, newest page first", async () => {
  const bus = await startBus();
  const { id } = await bus.operator.post(`/api/threads/${await bus.thread()}/messages`, { content: "0" });
  const edit = (content: string) => bus.operator.send("PUT", `/api/messages/${id}`, { content });
  const versions = async (query = "") =>
    (await bus.guest.get(`/api/messages/${id}/history${query}`)).edits.map(({ version }) => version);
  for (let count = 1; count <= 102; count++) await edit(`${count}`);
  expect(await versions()).toEqual(Array.from({ length: 100 }, (_, at) => at + 3));
  expect(await versions("?before_version=3")).toEqual([1, 2]);
  for (const letter of "abcdef") await edit(letter.repeat(1024 * 1024));
  expect(await versions()).toEqual([105, 106, 107, 108]);
});

test("a slow query does not hold up the next", async () => {
  const { scan } = (await startBus()).app.store;
  const counting =
    "with recursive n(i) as (select 1 union all select i + 1 from n where i < ?) select max(i) as i from n";
  await Promise.all([scan(counting, [1]), scan(counting, [1])]);
  expect(await Promise.race([scan(counting, [10_000_000]), scan(counting, [1])])).toEqual([{ i: 1 }]);
});

test("a snippet is found in a megabyte of matches, at its end, and across any place in it", async () => {
  const bus = await startBus();
  const path = `/api/threads/${await bus.thread()}/messages`;
  await bus.operator.post(path, { content: `${"zork ".repeat(200_000)}needle` });
  await bus.operator.post(path, { content: `${"x".repeat(7996)} red herring ${"y ".repeat(5000)}` });
  const marked = async (query: string) => {
    const [{ snippet, highlights }] = (await bus.guest.get(`/api/search?q=${query}`)).results;
    return snippet.slice(...highlights[0]);
  };
  expect(await Promise.all(["zork", "needle", '"red herring"'].map(marked))).toEqual(["zork", "needle", "red herring"]);
});

test("purging a long thread frees its part of the search index, and leaves the rest", async () => {
  const bus = await startBus();
  const [doomed, kept] = [await bus.thread(), await bus.thread()];
  const { messages, threads, index } = bus.app.bus;
  await bus.app.store.write(() => {
    const thread = threads.get(doomed);
    for (let count = 0; count < 5000; count++) messages.record(thread, { ...SYSTEM, content: `numbat ${noise(80)}` });
  });
  await bus.operator.post(`/api/threads/${kept}/messages`, { content: "numbat" });
  await index.catchUp();
  const pages = () => bus.app.store.sqlite.query("select id from messages_fts_data").all().length;
  const before = pages();
  await bus.operator.send("DELETE", `/api/threads/${doomed}`);
  await bus.operator.post(`/api/threads/${doomed}/purge`);
  await until(() => pages() < before / 2);
  expect((await bus.guest.get("/api/search?q=numbat")).results).toMatchObject([{ thread_id: kept }]);
});
