import type { Bus } from "../bus/bus.ts";
import type { Thread } from "../bus/context.ts";
import { signature } from "../bus/message-view.ts";
import { iso } from "../ids.ts";
import { cutToBytes } from "../limits.ts";

const TEXT_BYTES = 12 * 1024;
const SUMMARY_BYTES = 2048;
const NAMED_PARTICIPANTS = 24;

function shorten(text: string, bytes: number): string {
  const start = cutToBytes(text, bytes);
  return start === text ? text : `${start} [cut]`;
}

/** What a thread is about and where it stands, for an agent elsewhere: how it began, and its latest messages. */
export function digestOf({ pages, members }: Bus, thread: Thread, count: number): object {
  const latest = pages.read(thread, { limit: count, bytes: 256 * TEXT_BYTES });
  const opening = latest.hasMore ? pages.read(thread, { after: 0, limit: 1 }).messages : [];
  const shown = [...opening, ...latest.messages];
  const share = Math.floor(TEXT_BYTES / Math.max(1, shown.length));
  return {
    thread_id: thread.id,
    topic: thread.topic,
    status: thread.status,
    summary: thread.summary ? shorten(thread.summary, SUMMARY_BYTES) : undefined,
    workspace: thread.workspace ?? undefined,
    parent_id: thread.parentId ?? undefined,
    participants: members.list(thread, NAMED_PARTICIPANTS).map(({ handle }) => handle),
    latest_seq: thread.lastSeq,
    updated_at: iso(thread.updatedAt),
    messages: shown.map((each) => ({ seq: each.seq, author: signature(each), content: shorten(each.content, share) })),
  };
}
