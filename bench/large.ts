import { Database } from "bun:sqlite";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { table, timed } from "./measure.ts";
import { seatAgent } from "./seats.ts";
import { memoryOf, type Parley, parleyEnv } from "./servers.ts";
import { longestStall } from "./stall.ts";
import { message } from "./text.ts";

function agentChatBusDatabase(path: string, messages: number): string {
  using db = new Database(path);
  db.run(
    `create table threads (id, topic, status, created_at); create table messages (id, thread_id, seq, author, role, content, created_at)`,
  );
  db.transaction(() => {
    const date = new Date().toISOString();
    for (let thread = 0; thread < 100; thread++)
      db.run("insert into threads values (?, ?, 'discuss', ?)", [`old-${thread}`, message(20), date]);
    const insert = db.query("insert into messages values (?, ?, ?, 'earlier', 'assistant', ?, ?)");
    for (let seq = 1; seq <= messages; seq++) insert.run(crypto.randomUUID(), `old-${seq % 100}`, seq, message(), date);
  })();
  return path;
}

async function repository(path: string): Promise<string> {
  mkdirSync(path);
  await Bun.$`git init -q && git -c user.name=bench -c user.email=bench@localhost commit -q --allow-empty -m start`.cwd(
    path,
  );
  return path;
}

/** Times each large job once, and how long it holds up other clients. */
export async function largeJobs(bus: Parley, executable: string, folder: string): Promise<void> {
  const rows: (string | number | undefined)[][] = [];
  async function job(name: string, work: () => Promise<unknown>): Promise<void> {
    let ms = 0;
    const stall = await longestStall(bus.url, async () => {
      ms = await timed(work);
    });
    rows.push([name, ms, stall, await memoryOf(bus)]);
  }
  const run = (...args: string[]) => Bun.$`${executable} ${args}`.env(parleyEnv(bus.home)).quiet();
  const download = async (path: string) => {
    for await (const _ of (await bus.send("GET", path)).body!);
  };

  await bus.restart?.();
  const agent = await seatAgent(bus, await repository(join(folder, "repository")), { worktree: true });
  let turn = await agent.turn();
  await job("A turn of 50,000 updates", async () => (turn = await agent.turn("stream 50000 40")));
  await job("Its card, from history", () => download(`/api/turns/${turn.id}`));
  await job("A turn that writes a 100 MB transcript", async () => (turn = await agent.turn("stream 50000 1850")));
  await job("Its card, from history", () => download(`/api/turns/${turn.id}`));
  await job("Its raw transcript", () => download(`/api/turns/${turn.id}/transcript`));
  await agent.close();

  const [worktree] = await bus.json("GET", `/api/worktrees?thread_id=${agent.thread}`);
  for (let file = 0; file < 2000; file++)
    writeFileSync(join(worktree.path, `${file}.txt`), message(8000).replaceAll(" ", "\n"));
  await job("A diff of 2,000 files, 16 MB", () => download(`/api/worktrees/${worktree.id}/changes`));
  await job("Merging it", () => bus.json("POST", `/api/worktrees/${worktree.id}/merge`));

  const transcripts = join(folder, "transcripts");
  cpSync(join(bus.home, "acp-transcripts", agent.adapter), join(transcripts, agent.adapter), { recursive: true });
  await bus.json("DELETE", `/api/threads/${agent.thread}`);
  await bus.json("POST", `/api/threads/${agent.thread}/purge`);
  await job("`parley import transcripts` of that transcript", () => run("import", "transcripts", transcripts));
  const database = agentChatBusDatabase(join(folder, "agentchatbus.db"), 100_000);
  await job("`parley import agentchatbus` of 100,000 messages", () => run("import", "agentchatbus", database));
  await job("`parley backup`", () => run("backup", join(folder, "backup")));
  table(`Large jobs on ${bus.name}`, ["", "ms", "Longest delay to others, ms", "Memory after, MB"], rows);
}
