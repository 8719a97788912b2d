import { Database } from "bun:sqlite";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { ParleyError } from "../../errors.ts";
import type { StageJob } from "./stage-worker.ts";

type Text = string | null;

export interface SourceThread {
  id: string;
  topic: Text;
  status: Text;
  summary: Text;
  system_prompt: Text;
  template_id: Text;
  metadata: Text;
  created_at: number | null;
  updated_at: number | null;
  closed_at: number | null;
  auto_administrator_enabled: number | null;
  timeout_seconds: number | null;
  switch_timeout_seconds: number | null;
}

export interface SourceMessage {
  id: string;
  thread_id: string;
  author: Text;
  author_id: Text;
  author_name: Text;
  role: Text;
  priority: Text;
  reply_to_msg_id: Text;
  human_only: number;
  created_at: number | null;
  edited_at: number | null;
  edit_version: number | null;
  metadata: Text;
  content: Text;
}

export interface SourceEdit {
  version: number;
  old_content: Text;
  edited_by: Text;
  created_at: number | null;
}

export interface SourceReaction {
  agent_id: Text;
  agent_name: Text;
  reaction: string;
  created_at: number | null;
}

export interface SourceTemplate {
  id: string;
  name: Text;
  description: Text;
  system_prompt: Text;
  default_metadata: Text;
  created_at: number | null;
}

export type Source = Awaited<ReturnType<typeof openSource>>;

const SLICE_ROWS = 100;
const SLICE_CHARACTERS = 512 * 1024;

const WORKER = join(import.meta.dir, Bun.isStandaloneExecutable ? "bus/import/stage-worker.js" : "stage-worker.ts");

/** Resolves with what went wrong, if anything did. */
function stage(job: StageJob): Promise<string | null> {
  const worker = new Worker(WORKER);
  worker.postMessage(job);
  return new Promise<string | null>((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => resolve(message);
  }).finally(() => worker.terminate());
}

/** A sorted and indexed copy of an AgentChatBus database, made at `copy` and removed when disposed of. */
export async function openSource(path: string, copy: string) {
  const discard = (): void => rmSync(copy, { force: true });
  discard();
  const problem = await stage({ path, copy });
  if (problem) {
    discard();
    throw new ParleyError("INVALID_ARGUMENT", `Cannot import ${path}: ${problem}.`, { field: "path" });
  }
  const db = new Database(copy, { readonly: true });

  function* slices<Row extends object>(table: string): Generator<Row[]> {
    let [slice, size]: [Row[], number] = [[], 0];
    for (const row of db.query<Row, []>(`select * from ${table} order by rowid`).iterate()) {
      slice.push(row);
      for (const value of Object.values(row)) size += typeof value === "string" ? value.length : 0;
      if (slice.length < SLICE_ROWS && size < SLICE_CHARACTERS) continue;
      yield slice;
      [slice, size] = [[], 0];
    }
    if (slice.length) yield slice;
  }

  const edits = db.query<SourceEdit, [string]>("select * from edits where message_id = ? order by version");
  const reactions = db.query<SourceReaction, [string]>("select * from reactions where message_id = ? order by rowid");
  return {
    templates: () => slices<SourceTemplate>("templates"),
    threads: () => slices<SourceThread>("threads"),
    /** Thread by thread, each in its order. */
    messages: () => slices<SourceMessage>("messages"),
    editsOf: (id: string): SourceEdit[] => edits.all(id),
    reactionsOf: (id: string): SourceReaction[] => reactions.all(id),
    [Symbol.dispose](): void {
      db.close();
      discard();
    },
  };
}
