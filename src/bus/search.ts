import { Database } from "bun:sqlite";
import * as v from "valibot";
import { iso } from "../ids.ts";
import { described, words } from "../input.ts";
import type { Caller, Context, Message, Thread } from "./context.ts";
import { messageId, signature } from "./message-view.ts";
import type { Messages } from "./messages.ts";
import { rowOf, type SearchIndex, THREAD_SPAN } from "./search-index.ts";
import { indexText, matchTerms, plainText } from "./search-text.ts";
import type { Threads } from "./threads.ts";

export const Search = v.object({
  query: described(words(1000), 'Words, "a phrase", prefix*'),
  thread_id: v.optional(v.string()),
  limit: v.optional(v.pipe(v.number(), v.integer())),
});

export interface SearchHit {
  message_id: string;
  thread_id: string;
  thread_topic: string;
  seq: number;
  author: string;
  created_at: string;
  /** Plain text, never markup. */
  snippet: string;
  /** The matches in `snippet`, as [start, end) in UTF-16 code units. */
  highlights: [number, number][];
}

export interface SearchResults {
  query: string;
  results: SearchHit[];
  total: number;
}

const MAX_RESULTS = 200;
/** Only this many matches are ranked, those of the newest threads, so that a common word costs little more than a rare one. */
const RANKED = 2000;
const SNIPPET_LENGTH = 400;
const PIECE = 8000;
/** Enough for the longest phrase. */
const OVERLAP = 1200;
const [START, END] = ["\uFDD0", "\uFDD1"];

/** The index keeps no text, so each hit's snippet comes from a scratch table that has the same tokenizer. */
function createSnippets(): (content: string, terms: string[]) => Pick<SearchHit, "snippet" | "highlights"> {
  const scratch = new Database(":memory:");
  scratch.run("create virtual table one using fts5(body, tokenize = 'unicode61 remove_diacritics 2')");
  const put = scratch.query("insert into one (body) values (?)");
  const read = scratch.query<{ text: string }, [string]>(
    `select highlight(one, 0, '${START}', '${END}') as text from one where one match ?`,
  );

  const [begin, rollback] = [scratch.query("begin"), scratch.query("rollback")];

  /** The first piece that holds a match, marked. Marking costs the square of a text's length. */
  function markedPiece(content: string, match: string): string | undefined {
    for (let at = 0; at < content.length; at += PIECE) {
      // Half of a word could pass for another word.
      const edge = (from: number): number => from && from + Math.max(0, content.slice(from, from + 100).search(/\s/));
      const piece = content.slice(edge(at), edge(at + PIECE + OVERLAP)).toWellFormed();
      begin.run();
      put.run(indexText(piece.replace(/[\uFDD0\uFDD1\0]/g, " ")));
      const text = read.get(match)?.text;
      rollback.run();
      if (text) return text;
    }
    return undefined;
  }

  return (content, terms) => {
    const whole = markedPiece(content, terms.join(" OR ")) ?? content;
    const first = Math.max(0, whole.indexOf(START));
    const before = plainText(whole.slice(Math.max(0, first - 400), first))
      .replace(/\s+/g, " ")
      .trimStart();
    const after = plainText(whole.slice(first, first + SNIPPET_LENGTH * 3))
      .replace(/\s+/g, " ")
      .trimEnd();
    const lead = before.length > 60 ? `…${before.slice(-60).replace(/^\S{1,15} /, "")}` : before;
    const marked = (lead + (after.length > 160 ? `${after.slice(0, 160)}…` : after)).toWellFormed();
    const highlights: [number, number][] = [];
    let snippet = "";
    for (const [at, piece] of marked.split(/[\uFDD0\uFDD1]/).entries()) {
      if (at % 2) highlights.push([snippet.length, snippet.length + piece.length]);
      snippet += piece;
    }
    return { snippet, highlights };
  };
}

const BEST = `
  select row from (
    select messages_fts.rowid as row, rank from messages_fts
    cross join threads on threads.key = messages_fts.rowid / ${THREAD_SPAN}
    cross join messages on messages.thread_key = threads.key and messages.seq = messages_fts.rowid % ${THREAD_SPAN}
    where messages_fts match ?1 and messages_fts.rowid between ?2 and ?3
      and threads.deleted_at is null and (?4 or not messages.human_only)
    order by messages_fts.rowid desc limit ${RANKED}
  ) order by rank, row desc limit ?5`;

export function createSearch({ store, log }: Context, index: SearchIndex, threads: Threads, messages: Messages) {
  let snippetOf: ReturnType<typeof createSnippets> | undefined;

  return async function search(
    caller: Caller,
    { query, thread_id, limit }: v.InferOutput<typeof Search>,
  ): Promise<SearchResults> {
    const scope = thread_id ? threads.get(thread_id).key : undefined;
    const terms = matchTerms(query);
    if (!terms.length) return { query, results: [], total: 0 };
    // A full disk must not stop reading: what is indexed so far can still be found.
    await index.catchUp().catch((error) => log.warn("Searching an index that is behind", error));
    const [from, to] = scope ? [rowOf(scope, 0), rowOf(scope + 1, 0)] : [0, Number.MAX_SAFE_INTEGER];
    const rows = await store.scan<{ row: number }>(BEST, [
      terms.join(" "),
      from,
      to,
      Number(caller.kind === "operator"),
      Math.max(1, Math.min(limit || 50, MAX_RESULTS)),
    ]);
    snippetOf ??= createSnippets();
    const results: SearchHit[] = [];
    for (const { row } of rows) {
      const thread: Thread | undefined = threads.findByKey(Math.floor(row / THREAD_SPAN));
      const message: Message | undefined = thread && messages.at(thread, row % THREAD_SPAN);
      if (!thread || !message) continue;
      const { seq, content, createdAt } = message;
      const place = { message_id: messageId(thread, seq), thread_id: thread.id, thread_topic: thread.topic, seq };
      results.push({ ...place, author: signature(message), created_at: iso(createdAt), ...snippetOf(content, terms) });
      if (content.length > 2000) await new Promise(setImmediate);
    }
    return { query, results, total: results.length };
  };
}
