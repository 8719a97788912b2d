import { stat } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import * as v from "valibot";
import { safeName, transcriptFile } from "../../adapters/acp/transcript.ts";
import { readEntries, readRecords } from "../../adapters/acp/transcript-reader.ts";
import { messageOf, ParleyError } from "../../errors.ts";
import { expandTilde } from "../../home.ts";
import { whole, words } from "../../input.ts";
import type { Services } from "../../services.ts";
import { createImporter, type HistoryCounts } from "./importer.ts";
import type { PastSession } from "./recorder.ts";

const Header = v.object({
  v: v.literal(1),
  kind: v.literal("header"),
  agent: words(200),
  session_id: v.pipe(v.string(), v.nonEmpty()),
  cwd: v.fallback(v.string(), ""),
  started_at_ms: v.fallback(whole(0, 8e15), 0),
  continues_from: v.nullish(v.string()),
});

type Header = v.InferOutput<typeof Header>;

interface Source {
  path: string;
  header: Header;
  adapter: string;
}

async function readHeader(path: string): Promise<Header> {
  for await (const { record } of readRecords(path)) {
    if (v.is(v.pick(Header, ["v", "kind", "agent", "session_id"]), record)) return v.parse(Header, record);
    if (record?.kind === "header") throw new Error("Its header is not one of version 1, with agent and session_id.");
    break;
  }
  throw new Error("It is not an ACP transcript: its first line is no header.");
}

async function filesIn(path: string): Promise<string[]> {
  const refuse = (why: string): ParleyError => new ParleyError("INVALID_ARGUMENT", `${path} ${why}`, { field: "path" });
  if (!isAbsolute(path)) throw refuse("is not an absolute path.");
  try {
    if ((await stat(path)).isFile()) return [path];
    const found = new Bun.Glob("**/*.[jJ][sS][oO][nN][lL]").scan({ cwd: path, absolute: true, dot: true });
    const files = await Array.fromAsync(found);
    if (files.length) return files.sort();
  } catch (error) {
    throw refuse(`cannot be read: ${messageOf(error)}`);
  }
  throw refuse("holds no .jsonl file. Name an acp-transcripts folder, such as ~/.codeg/acp-transcripts.");
}

/** The sessions that this one replaced, nearest first. */
function ancestorsOf(source: Source, byId: Map<string, Source>): string[] {
  const ids = new Set<string>();
  let id = source.header.continues_from;
  while (id && id !== source.header.session_id && !ids.has(id)) {
    ids.add(id);
    id = byId.get(`${source.adapter}/${id}`)?.header.continues_from;
  }
  return [...ids];
}

/** Makes a thread of each transcript under a folder, or of each chain of them. The files are only read. */
export async function importTranscripts(services: Services, path: string, signal: AbortSignal): Promise<HistoryCounts> {
  const { adapters, home, env } = services;
  const importer = createImporter(services, signal);
  const sources: Source[] = [];
  for (const file of await filesIn(expandTilde(path, env))) {
    signal.throwIfAborted();
    const header = await readHeader(file).catch((error) => importer.skip(file, messageOf(error)));
    if (!header) continue;
    const adapter = adapters.find(header.agent)?.id ?? safeName(header.agent.replace(/^custom:/, ""));
    sources.push({ path: file, header, adapter });
  }

  /** Whether it is, or is a copy of, the transcript of a session that ran on this bus. */
  async function ranHere({ adapter, header }: Source): Promise<boolean> {
    for (let copy = 1; ; copy++) {
      const file = transcriptFile(adapter, header.session_id, copy);
      const ours = await readHeader(join(home.transcripts, file)).catch(() => undefined);
      if (!ours) return false;
      if (ours.started_at_ms === header.started_at_ms && importer.holds(file)) return true;
    }
  }

  async function add(file: string, session: PastSession): Promise<void> {
    const damage = { lines: 0, first: 0 };
    const count = (offset: number): void => {
      if (!damage.lines++) damage.first = offset;
    };
    await importer.add(file, session, (from) => readEntries(file, from, count));
    if (!damage.lines) return;
    const reason = `Not JSON, or of no known kind: ${damage.lines}, the first at byte ${damage.first}. The rest was read.`;
    importer.skip(`lines of ${file}`, reason);
  }

  const byId = new Map(sources.map((source) => [`${source.adapter}/${source.header.session_id}`, source]));
  const inOrder = sources
    .map((source) => ({ source, ancestors: ancestorsOf(source, byId) }))
    .sort(
      (a, b) =>
        a.ancestors.length - b.ancestors.length || a.source.header.started_at_ms - b.source.header.started_at_ms,
    );
  for (const { source, ancestors } of inOrder) {
    const { session_id: sessionId, started_at_ms: startedAt, cwd } = source.header;
    const session: PastSession = { adapter: source.adapter, sessionId, startedAt, updatedAt: null, cwd, ancestors };
    const isOurs = importer.wasImported(session)
      ? source.path.startsWith(join(home.transcripts, "/"))
      : await ranHere(source);
    if (isOurs) importer.counts.unchanged++;
    else await add(source.path, session);
  }
  return importer.counts;
}
