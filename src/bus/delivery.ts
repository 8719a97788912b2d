import { ParleyError } from "../errors.ts";
import type { Caller, Context, Message, Thread } from "./context.ts";
import { type Credentials, type Identified, type Identity, invalidReplyToken } from "./identity.ts";
import type { Members } from "./members.ts";
import type { Page } from "./pages.ts";
import type { Signing } from "./signing.ts";
import { isOpen, type Threads } from "./threads.ts";

/** Where a reader stands after a reply, in the fields that AgentChatBus's clients know. */
export interface SyncContext {
  current_seq: number;
  reply_token: string;
  reply_window: { expires_at: string; max_new_messages: number };
  has_more?: true;
  paused?: true;
  /** Only when the thread has ended. */
  status?: Thread["status"];
  detail?: string;
}

export interface Delivery {
  thread: Thread;
  messages: Message[];
  sync: SyncContext;
}

export interface Placed extends Identified {
  thread: Thread;
}

type Whence = Credentials & { thread_id?: string };

export type Deliveries = ReturnType<typeof createDeliveries>;

const NEVER = "9999-12-31T23:59:59Z";

export const agentIdOf = (caller: Caller): string | undefined =>
  caller.kind === "agent" ? caller.agent.id : undefined;

export function checkSeq(field: string, seq: number | undefined, thread: Thread): void {
  if (seq === undefined || seq <= thread.lastSeq) return;
  const detail = `${field} is ${seq}, but this thread ends at ${thread.lastSeq}. Use the current_seq of your last reply, or call bus_connect again.`;
  throw new ParleyError("INVALID_ARGUMENT", detail, { field });
}

function placed({ caller, bookmark, thread }: Identified & { thread?: Thread }): Placed {
  if (thread) return { caller, bookmark, thread };
  throw new ParleyError("INVALID_ARGUMENT", "Pass reply_token, or thread_id. bus_connect gives both.", {
    field: "thread_id",
  });
}

/** Reading reply tokens from calls, and putting new ones in replies. */
export function createDeliveries(
  { config }: Context,
  identity: Identity,
  threads: Threads,
  members: Members,
  signing: Signing,
) {
  function threadOfSeat(caller: Caller): Thread | undefined {
    const [key] = caller.kind === "agent" && caller.agent.kind === "seat" ? members.threadKeysOf(caller.agent) : [];
    return key ? threads.getByKey(key) : undefined;
  }

  function onlyThreadOf(caller: Caller): Thread | undefined {
    const joined = caller.kind === "agent" ? members.threadKeysOf(caller.agent) : [];
    const open = joined.flatMap((key) => threads.findByKey(key) ?? []).filter((each) => isOpen(each) && !each.parentId);
    return open.length === 1 ? open[0] : undefined;
  }

  /** Who is calling, and about which thread: the one that the call names by id or reply token, or a seat's own. */
  function locate(connection: Caller, input: Whence): Identified & { thread?: Thread } {
    const { caller, bookmark } = identity.identify(connection, input);
    if (!bookmark) return { caller, thread: input.thread_id ? threads.get(input.thread_id) : threadOfSeat(caller) };
    const thread = threads.getByKey(bookmark.threadKey);
    if (input.thread_id && input.thread_id !== thread.id) throw invalidReplyToken("is for another thread");
    if (bookmark.seq > thread.lastSeq)
      throw invalidReplyToken("is ahead of the thread, which was restored from a backup");
    return { caller, bookmark, thread };
  }

  function deliver(caller: Caller, thread: Thread, page: Page, excused = false): Delivery {
    const agentKey = caller.kind === "agent" ? caller.agent.key : 0;
    const sync: SyncContext = {
      current_seq: page.upTo,
      reply_token: signing.issue({ agentKey, threadKey: thread.key, seq: page.upTo, excused }),
      reply_window: { expires_at: NEVER, max_new_messages: config.seqTolerance },
    };
    if (page.hasMore) sync.has_more = true;
    if (thread.paused) sync.paused = true;
    if (!isOpen(thread))
      Object.assign(sync, { status: thread.status, detail: "This thread has ended. Stop waiting on it." });
    return { thread, messages: page.messages, sync };
  }

  return {
    locate,
    deliver,

    place: (connection: Caller, input: Whence): Placed => placed(locate(connection, input)),

    /** For a call that needs no bookmark: an agent that is in one open thread need not name it. */
    placeOrOnly(connection: Caller, input: Whence): Placed {
      const found = locate(connection, input);
      return placed({ ...found, thread: found.thread ?? onlyThreadOf(found.caller) });
    },

    /** A bookmark at `seq` that comes with no messages. */
    at: (caller: Caller, thread: Thread, seq: number): SyncContext =>
      deliver(caller, thread, { messages: [], hasMore: false, upTo: seq }).sync,
  };
}
