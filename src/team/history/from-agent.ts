import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connectAndAuthenticate, loadSession } from "../../adapters/acp/opening.ts";
import type { ConnectOptions, ListedSession } from "../../adapters/acp/session-types.ts";
import { transcriptFile } from "../../adapters/acp/transcript.ts";
import { readEntries, type StoredEntry } from "../../adapters/acp/transcript-reader.ts";
import { ParleyError } from "../../errors.ts";
import type { Services } from "../../services.ts";
import { createImporter, type HistoryCounts } from "./importer.ts";
import type { PastSession } from "./recorder.ts";

async function listAll(options: ConnectOptions, folder: string | undefined): Promise<ListedSession[]> {
  const connection = await connectAndAuthenticate(options, {});
  try {
    const { list, load } = connection.info.can;
    if (list && load) return await Array.fromAsync(connection.listSessions(folder));
    const detail = `${options.launch.adapterId} does not offer session/${list ? "load" : "list"}, so its own history cannot be read.`;
    throw new ParleyError("CONFLICT", detail);
  } finally {
    await connection.stop();
  }
}

/**
 * A session's history, by way of a file, since it can be larger than memory. Each session gets a process of its own:
 * agents keep every session that they have loaded.
 */
async function* replay(options: ConnectOptions, sessionId: string, spool: string): AsyncGenerator<StoredEntry> {
  await Bun.write(spool, "");
  const writer = Bun.file(spool).writer();
  const connection = await connectAndAuthenticate(options, {
    update(p, from = sessionId) {
      if (from === sessionId) writer.write(`${JSON.stringify({ k: "update", p })}\n`);
    },
  });
  try {
    await loadSession(connection, { sessionId, cwd: options.cwd, mcpServers: [] });
  } finally {
    await connection.stop();
    await writer.end();
  }
  yield* readEntries(spool);
}

/** Makes a thread of each session that an agent remembers, through `session/list` and `session/load`. */
export async function importSessions(
  services: Services,
  { adapter: given, folder: wish }: { adapter: string; folder?: string },
  signal: AbortSignal,
): Promise<HistoryCounts> {
  const { id: adapter, remote } = services.adapters.get(given);
  const folder = wish && services.team.folders.check(wish, remote);
  const launch = await services.adapters.launch(adapter);
  const timing = { handshakeMs: services.config.handshakeTimeout * 1000 };
  const importer = createImporter(services, signal);
  const scratch = await mkdtemp(join(tmpdir(), "parley-import-"));
  const within = (cwd: string): ConnectOptions => {
    return { launch, signal, timing, cwd, localCwd: !remote && existsSync(cwd) ? undefined : scratch };
  };
  try {
    const listed = (await listAll(within(folder ?? scratch), folder)).filter(({ cwd }) => !folder || cwd === folder);
    for (const { id, cwd, title, updatedAt } of listed.sort((a, b) => (a.updatedAt ?? 0) - (b.updatedAt ?? 0))) {
      const session: PastSession = { adapter, sessionId: id, startedAt: null, updatedAt, cwd, title, ancestors: [] };
      const ranHere = importer.holds(transcriptFile(adapter, id)) && !importer.wasImported(session);
      if (ranHere) importer.counts.unchanged++;
      else await importer.add(title ?? id, session, () => replay(within(cwd), id, join(scratch, "replay.jsonl")));
    }
    return importer.counts;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
