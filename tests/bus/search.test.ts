import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { startBus } from "../support/bus.ts";

const MESSAGES = [
  "The parser rejects an empty header",
  "header first, then the parser",
  "See src/foo-bar.ts for the retry logic",
  'He said "NOT now" AND left',
  "Le café de Noël, ёлка, ελληνικά",
  "我们需要修复数据库连接的问题",
  "データベースの接続をテストします。API仕様も",
  "<img src=x onerror=alert(1)> marker",
];

async function filled() {
  const bus = await startBus();
  const id = await bus.thread();
  for (const content of MESSAGES) await bus.operator.post(`/api/threads/${id}/messages`, { content });
  const search = async (q: string, more = "") =>
    (await bus.guest.get(`/api/search?q=${encodeURIComponent(q)}${more}`)).results;
  const seqs = async (q: string, more = "") => (await search(q, more)).map(({ seq }) => seq).sort();
  return { bus, id, search, seqs };
}

test("queries find what a person means", async () => {
  const { seqs } = await filled();
  const expected = {
    "header parser": [1, 2],
    '"the parser rejects"': [1],
    "“empty header”": [1],
    "pars*": [1, 2],
    pars: [],
    "src/foo-bar.ts": [3],
    "foo-bar.ts retry": [3],
    '"retry': [3],
    "NOT now": [4],
    "parser OR retry": [],
    "body:parser": [],
    "(left": [4],
    "CAFE noel": [5],
    елка: [5],
    ελληνικα: [5],
    数据库: [6],
    库: [6],
    "连接 修复": [6],
    据连: [],
    接続: [7],
    ﾃｽﾄ: [7],
    api: [7],
    '"" * -': [],
  };
  const found = await Promise.all(Object.keys(expected).map(async (query) => [query, await seqs(query)]));
  expect(Object.fromEntries(found)).toEqual(expected);
});

test("snippets are the original text around the match, with the matches as ranges", async () => {
  const { bus, id, search } = await filled();
  await bus.operator.post(`/api/threads/${id}/messages`, {
    content: `${"before ".repeat(500)}needle${" after".repeat(500)}`,
  });
  const marked = async (q: string) => {
    const [{ snippet, highlights }] = await search(q);
    return [snippet, highlights.map(([start, end]) => snippet.slice(start, end))];
  };
  expect(await marked("noel cafe")).toEqual([MESSAGES[4], ["café", "Noël"]]);
  expect(await marked("数据库")).toEqual([MESSAGES[5], ["数据库"]]);
  expect(await marked("marker")).toEqual([MESSAGES[7], ["marker"]]);
  expect(await marked("needle")).toEqual([
    expect.stringMatching(/^…(before ){5,9}needle( after){20,30}.{0,6}…$/),
    ["needle"],
  ]);
});

test("the best match comes first, and a thread's search stays in it", async () => {
  const { bus, search } = await filled();
  const other = await bus.thread();
  await bus.operator.post(`/api/threads/${other}/messages`, { content: "parser parser" });
  await bus.operator.post(`/api/threads/${other}/messages`, { content: `parser ${"and much else ".repeat(50)}` });
  const places = (await search("parser")).map(({ message_id }) => message_id);
  expect([places.length, places[0], places[3]]).toEqual([4, `${other}.1`, `${other}.2`]);
  expect(await search("parser", `&thread_id=${other}`)).toHaveLength(2);
  expect(await search("parser", "&limit=-1")).toHaveLength(1);
});

test("search follows edits, the trash and a restart", async () => {
  const { bus, id, seqs } = await filled();
  await bus.restart();
  expect(await seqs("rejects")).toEqual([1]);
  await bus.operator.put(`/api/messages/${id}.1`, { content: "rewritten" });
  expect([await seqs("rejects"), await seqs("rewritten")]).toEqual([[], [1]]);
  await bus.guest.delete(`/api/threads/${id}`);
  expect(await seqs("rewritten")).toEqual([]);
  await bus.operator.post(`/api/threads/${id}/restore`);
  expect(await seqs("rewritten")).toEqual([1]);
});

test("no query is a syntax error, and any text with a word in it finds itself", async () => {
  const { bus } = await filled();
  const piece = fc.oneof(
    fc.constantFrom('"', "*", " ", "-", ":", "(", ")", "^", "+", "NEAR", "AND", "{", "\0", "é", "語", "a", "b7"),
    fc.string({ unit: "grapheme", maxLength: 2 }),
  );
  const property = fc.asyncProperty(fc.array(piece, { maxLength: 12 }), async (pieces) => {
    const content = `word ${pieces.join("")}`;
    const thread_id = await bus.thread();
    await bus.operator.post(`/api/threads/${thread_id}/messages`, { content });
    expect((await bus.app.bus.search({ kind: "guest" }, { query: content, thread_id })).total).toBe(1);
  });
  await fc.assert(property, { seed: 20_270_102, numRuns: 150 });
});
