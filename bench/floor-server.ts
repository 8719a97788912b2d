// The floor: bare Bun.serve and bun:sqlite with FTS5 and a synced group commit. It answers the benchmark's calls
// and does nothing else: no validation, access rules, tokens or MCP beyond the envelope.
import { Database } from "bun:sqlite";

const [port, file] = process.argv.slice(2);
const db = new Database(file);
db.run(`pragma journal_mode = wal; pragma synchronous = full;
  create table if not exists messages (id integer primary key, thread text, seq integer, content text, unique (thread, seq));
  create virtual table if not exists words using fts5(content, content = messages, content_rowid = id)`);
const newest = db.query<{ seq: number }, [string]>(
  "select coalesce(max(seq), 0) as seq from messages where thread = ?",
);
const insert = db.query("insert into messages (thread, seq, content) values (?, ?, ?)");
const index = db.query("insert into words (rowid, content) values (?, ?)");
const after = db.query("select seq, content from messages where thread = ? and seq > ? order by seq limit 100");
const search = db.query(
  "select rowid, snippet(words, 0, '', '', '…', 24) as snippet from words(?) order by rank limit 20",
);

type Arguments = Record<string, any>;
const waiters = new Map<string, (() => void)[]>();
let queue: { args: Arguments; seq?: number; done(seq: number): void }[] = [];

const store = db.transaction((posts: typeof queue) => {
  for (const post of posts) {
    post.seq = newest.get(post.args.thread_id)!.seq + 1;
    index.run(insert.run(post.args.thread_id, post.seq, post.args.content).lastInsertRowid, post.args.content);
  }
});

function commit(): void {
  const posts = queue;
  queue = [];
  store(posts);
  for (const { args, seq, done } of posts) {
    done(seq!);
    for (const wake of waiters.get(args.thread_id)?.splice(0) ?? []) wake();
  }
}

const sync = (current_seq: number) => ({ current_seq, reply_token: "none" });

const TOOLS: Record<string, (args: Arguments) => unknown> = {
  bus_connect({ thread_name }) {
    const { seq } = newest.get(thread_name)!;
    const messages = after.all(thread_name, seq - 100);
    return { agent: { agent_id: "none", token: "none" }, thread: { thread_id: thread_name }, messages, ...sync(seq) };
  },
  async msg_post(args) {
    return sync(await new Promise((done) => queue.push({ args, done }) === 1 && setImmediate(commit)));
  },
  async msg_wait({ thread_id, after_seq }) {
    if (newest.get(thread_id)!.seq <= after_seq) {
      await new Promise<void>((wake) => waiters.get(thread_id)?.push(wake) ?? waiters.set(thread_id, [wake]));
    }
    return { messages: after.all(thread_id, after_seq), ...sync(newest.get(thread_id)!.seq) };
  },
  msg_list: ({ thread_id, after_seq }) => after.all(thread_id, after_seq),
  msg_search: ({ query }) => ({ results: search.all(query) }),
  thread_wait_state_get: ({ thread_id }) => ({ count: waiters.get(thread_id)?.length ?? 0 }),
};

Bun.serve({
  hostname: "127.0.0.1",
  port: Number(port),
  idleTimeout: 0,
  async fetch(request) {
    if (request.method === "GET") return Response.json({ status: "ok" });
    const { id, method, params } = await request.json();
    const text = method === "tools/call" ? JSON.stringify(await TOOLS[params.name]!(params.arguments)) : "";
    return Response.json({ jsonrpc: "2.0", id, result: { content: [{ type: "text", text }] } });
  },
});
