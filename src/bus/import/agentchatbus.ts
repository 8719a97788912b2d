import { dirname, join } from "node:path";
import { eq } from "drizzle-orm";
import type { Home } from "../../home.ts";
import type { Store } from "../../store/open.ts";
import { importedThreads } from "../../store/schema/agentchatbus.ts";
import { type Metadata, THREAD_STATES, templates, threads } from "../../store/schema/bus.ts";
import type { Bus } from "../bus.ts";
import { fold } from "../names.ts";
import { topicColumns } from "../threads.ts";
import { lostIn, metadataOf, objectOf, oneOf } from "./convert.ts";
import { createMessageImport, type MessageCounts } from "./messages.ts";
import { openSource, type SourceMessage, type SourceTemplate, type SourceThread } from "./source.ts";

/** What one import added. */
export interface ImportCounts extends MessageCounts {
  threads: number;
  templates: number;
  /** Threads that were here already and took their state from the source. */
  states: number;
  /** Attachments whose bytes could not be read. */
  attachments_lost: number;
  /** Messages of threads that are in the trash here, or that the source no longer has. */
  messages_skipped: number;
}

interface ImportOptions {
  home: Home;
  store: Store;
  bus: Bus;
  path: string;
  /** Where the Python server kept its uploads. By default, where a checkout has them. */
  uploads?: string;
  signal: AbortSignal;
}

/** Each slice is one write that records what it took, so an import that is cut short is finished by the next. */
export async function importAgentChatBus({
  home,
  store,
  bus,
  path,
  signal,
  ...given
}: ImportOptions): Promise<ImportCounts> {
  const { db } = store;
  const uploads = given.uploads ?? join(dirname(path), "../agentchatbus/static/uploads");
  const counts: ImportCounts = {
    threads: 0,
    messages: 0,
    edits: 0,
    reactions: 0,
    templates: 0,
    states: 0,
    attachments_found: 0,
    attachments_lost: 0,
    messages_skipped: 0,
  };
  using source = await openSource(path, join(home.root, "import.tmp"));
  const messages = createMessageImport(store, bus, source, counts);

  function write(work: () => void): Promise<void> {
    signal.throwIfAborted();
    return store.write(work);
  }

  function addTemplate({ id, name, description, system_prompt, default_metadata, created_at }: SourceTemplate): void {
    if (bus.templates.find(id)) return;
    const contents = { description, systemPrompt: system_prompt, defaultMetadata: objectOf(default_metadata) };
    db.insert(templates)
      .values({ id, name: name ?? id, ...contents, createdAt: created_at ?? Date.now() })
      .run();
    bus.events.emit("template.changed", { id });
    counts.templates++;
  }

  function addThread(row: SourceThread): void {
    const status = oneOf(THREAD_STATES, row.status) ?? "discuss";
    const state = { status, summary: row.summary, closedAt: row.closed_at };
    const existing = bus.threads.find(row.id);
    if (existing) {
      const isThis = eq(importedThreads.threadKey, existing.key);
      const last = db.select().from(importedThreads).where(isThis).get()?.status;
      // A state that was set here since the last import stands.
      if (last === status || last !== existing.status || existing.deletedAt !== null) return;
      bus.threads.update(existing, state, "thread.state");
      db.update(importedThreads).set({ status }).where(isThis).run();
      counts.states++;
      return;
    }
    const createdAt = row.created_at ?? Date.now();
    const thread = db
      .insert(threads)
      .values({
        id: row.id,
        ...topicColumns(row.topic && fold(row.topic) ? row.topic : "Untitled"),
        ...state,
        systemPrompt: row.system_prompt,
        templateId: row.template_id,
        metadata: objectOf(row.metadata),
        coordinated: row.auto_administrator_enabled !== 0,
        timeoutSeconds: row.timeout_seconds ?? undefined,
        switchTimeoutSeconds: row.switch_timeout_seconds ?? undefined,
        createdAt,
        updatedAt: row.updated_at ?? createdAt,
      })
      .returning()
      .get();
    db.insert(importedThreads).values({ threadKey: thread.key, status }).run();
    bus.threads.announce("thread.created", thread);
    counts.threads++;
  }

  function addMessages(id: string, rows: SourceMessage[], metadata: Map<SourceMessage, Metadata>): void {
    const before = bus.threads.find(id);
    if (before?.deletedAt !== null) {
      counts.messages_skipped += rows.length;
      return;
    }
    for (const row of rows) messages.add(before, row, metadata.get(row));
    const after = bus.threads.get(id);
    if (after.lastSeq === before.lastSeq) return;
    // History is not news: it leaves a thread as read, and as recent, as it was.
    const readSeq = before.readSeq === before.lastSeq ? after.lastSeq : before.readSeq;
    bus.threads.update(after, { readSeq, updatedAt: Math.max(before.updatedAt, after.updatedAt) });
  }

  for (const rows of source.templates()) await write(() => rows.forEach(addTemplate));
  for (const rows of source.threads()) await write(() => rows.forEach(addThread));
  for (const rows of source.messages()) {
    const metadata = new Map<SourceMessage, Metadata>();
    for (const row of rows.filter((each) => each.metadata || each.human_only)) {
      const thread = bus.threads.find(row.thread_id);
      if (thread?.deletedAt !== null || messages.isWhole(thread, row)) continue;
      const converted = await metadataOf(row, bus.attachments, uploads);
      metadata.set(row, converted);
      counts.attachments_lost += lostIn(converted);
    }
    await write(() => {
      for (const [id, own] of Map.groupBy(rows, (row) => row.thread_id)) addMessages(id, own, metadata);
    });
  }
  bus.index.catchUpSoon();
  return counts;
}
