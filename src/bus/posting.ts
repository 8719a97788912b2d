import { and, eq, sql } from "drizzle-orm";
import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { described, jsonObject, text, whole } from "../input.ts";
import { edits, type Metadata, messages as messageTable, PRIORITIES, ROLES } from "../store/schema/bus.ts";
import { type Agents, nameOf } from "./agents.ts";
import type { Attachments } from "./attachments.ts";
import type { Agent, Caller, Context, Message, Thread } from "./context.ts";
import { agentIdOf, checkSeq, type Deliveries, type Delivery, type Placed } from "./delivery.ts";
import { Credentials } from "./identity.ts";
import type { Members } from "./members.ts";
import { type Author, checkContent, type Messages, OPERATOR_AUTHOR } from "./messages.ts";
import { checkJson, splitMetadata } from "./metadata.ts";
import { fold, tidy } from "./names.ts";
import type { Page, Pages } from "./pages.ts";
import { createRateLimit } from "./rate-limit.ts";
import type { SecretFilter } from "./secrets.ts";
import { requireOpen, type Threads } from "./threads.ts";

export const Post = v.object({
  ...Credentials.entries,
  content: v.string(),
  thread_id: v.optional(v.string()),
  author: v.optional(text(200)),
  expected_last_seq: v.optional(whole()),
  role: v.optional(v.picklist(ROLES)),
  priority: v.optional(v.picklist(PRIORITIES)),
  mentions: v.optional(v.array(text(200))),
  metadata: v.optional(described(jsonObject, "handoff_target, stop_reason, attachments: [{type, data: base64}]")),
  reply_to_msg_id: v.optional(described(v.string(), "id or seq")),
});

type Post = v.InferOutput<typeof Post>;

export interface Posted {
  message: Message;
  /** What came since the reply token was issued. */
  delivery: Delivery;
}

/** A post that was not stored. It carries what the poster has yet to read, and a token to go on with. */
export class Refusal extends ParleyError {
  constructor(
    code: "SeqMismatchError" | "ReplyTokenReplayError",
    detail: string,
    readonly delivery: Delivery,
    readonly agentId: string | undefined,
  ) {
    super(code, detail, { action: "READ_THEN_POST_WITH_NEW_REPLY_TOKEN", ...delivery.sync });
  }
}

interface Parts {
  agents: Agents;
  threads: Threads;
  members: Members;
  messages: Messages;
  pages: Pages;
  deliveries: Deliveries;
  attachments: Attachments;
  secrets: SecretFilter;
}

/** How many of a thread's newest members a guest may not take any name of. An older one's handle is still its own. */
const GUARDED_PROFILES = 200;

const goesBy = (agent: Agent, handle: string, name: string): boolean =>
  name === agent.id ||
  [handle, `@${handle}`, nameOf(agent), agent.ide, agent.model, `${agent.ide} (${agent.model})`].some(
    (own) => fold(own) === fold(name),
  );

export function createPosting(
  { store, config }: Context,
  { agents, threads, members, messages, pages, deliveries, attachments, secrets }: Parts,
) {
  const { db } = store;
  const countPost = createRateLimit(config);
  const spentBy = db
    .select()
    .from(messageTable)
    .where(
      and(
        eq(messageTable.threadKey, sql.placeholder("thread")),
        eq(messageTable.spent, sql.placeholder("serial")),
        sql`${messageTable.authorId} is ${sql.placeholder("author")}`,
      ),
    )
    .prepare();

  const namesMember = (thread: Thread, name: string): boolean =>
    members.hasHandle(thread, name.replace(/^@/, "")) ||
    members.list(thread, GUARDED_PROFILES).some(({ agent, handle }) => goesBy(agents.get(agent.id), handle, name));

  /** On a shared connection, a wait without credentials gives a guest's token. Posting with it must not lose the name. */
  function requireStranger(thread: Thread, session: string | undefined, claimed: string | undefined): void {
    const isAgent = claimed ? agents.find(claimed) || namesMember(thread, claimed) : session && agents.anyOn(session);
    if (!isAgent) return;
    throw new ParleyError(
      "InvalidCredentials",
      "This reply_token names no agent. Send the same call again with your agent_id and token.",
    );
  }

  /** The author comes from the credential. A guest's label is only a label. */
  function authorOf(caller: Caller, thread: Thread, { author: claimed }: Post): Author {
    if (caller.kind === "operator") return OPERATOR_AUTHOR;
    if (caller.kind === "guest") {
      if (caller.overMcp) requireStranger(thread, caller.session, claimed);
      return { authorKind: "guest", authorId: null, author: tidy(claimed?.replace(/[@[\]]/g, "") ?? "") || "guest" };
    }
    const { agent } = caller;
    const { handle } = members.join(thread, agent);
    if (claimed && !goesBy(agent, handle, claimed)) {
      throw new ParleyError(
        "FORBIDDEN",
        `This credential is @${handle}'s (${agent.id}), not ${claimed}'s. Leave author out, or use your own reply_token.`,
      );
    }
    return { authorKind: agent.kind, authorId: agent.id, author: handle };
  }

  const firstText = (message: Message): string =>
    db
      .select()
      .from(edits)
      .where(and(eq(edits.messageKey, message.key), eq(edits.version, 1)))
      .get()?.oldContent ?? message.content;

  /** Answers a token that has been spent: with the same message for a retry, and with a refusal for anything else. */
  function replay(
    { caller, thread }: Placed,
    earlier: Message,
    missed: Page,
    content: string,
    metadata: Metadata,
  ): Posted {
    const since = { ...missed, messages: missed.messages.filter(({ key }) => key !== earlier.key) };
    const files = (of: Metadata | null): string[] => (of?.attachments ?? []).map(({ url }) => url);
    if (firstText(earlier) === content && Bun.deepEquals(files(earlier.metadata), files(metadata)))
      return { message: earlier, delivery: deliveries.deliver(caller, thread, since) };
    const detail = `This reply_token already posted message ${earlier.seq}. Read anything new below, then post with the new reply_token.`;
    throw new Refusal(
      "ReplyTokenReplayError",
      detail,
      deliveries.deliver(caller, thread, since, true),
      agentIdOf(caller),
    );
  }

  function commit({ caller, bookmark, thread: { key } }: Placed, input: Post, metadata: Metadata): Posted {
    const thread = threads.getByKey(key);
    const author = authorOf(caller, thread, input);
    checkSeq("expected_last_seq", input.expected_last_seq, thread);
    // A token from sync-context came with no messages, so a poster that admits to having read less is believed.
    const seen = bookmark?.excused
      ? bookmark.seq
      : Math.min(bookmark?.seq ?? thread.lastSeq, input.expected_last_seq ?? thread.lastSeq);
    const missed = pages.read(thread, { after: seen, except: agentIdOf(caller) });
    const earlier =
      bookmark &&
      seen < thread.lastSeq &&
      spentBy.get({ thread: key, serial: bookmark.serial, author: author.authorId });
    if (earlier) return replay({ caller, thread }, earlier, missed, input.content, metadata);
    requireOpen(thread);
    if (!bookmark?.excused && (missed.hasMore || missed.messages.length > config.seqTolerance)) {
      const detail =
        "Not posted: you missed the messages below. Read them, then post again, changed if need be, with the new reply_token.";
      throw new Refusal(
        "SeqMismatchError",
        detail,
        deliveries.deliver(caller, thread, missed, true),
        agentIdOf(caller),
      );
    }
    const parent = input.reply_to_msg_id ? messages.get(caller, input.reply_to_msg_id, thread) : undefined;
    if (parent && parent.thread.key !== key) {
      throw new ParleyError("INVALID_ARGUMENT", "reply_to_msg_id: that message is in another thread", {
        field: "reply_to_msg_id",
      });
    }
    if (caller.kind !== "operator") countPost(author.authorId ?? `guest ${author.author}`);
    const { content, priority } = input;
    // Models obey the role "system". Anyone else who asks for it gets their usual one.
    const role = input.role === "system" && caller.kind !== "operator" ? undefined : input.role;
    const message = messages.append(thread, {
      ...author,
      content,
      role,
      priority,
      metadata,
      replyToSeq: parent?.message.seq,
      spent: bookmark?.serial,
    });
    return {
      message,
      delivery: deliveries.deliver(caller, thread, missed.hasMore ? missed : { ...missed, upTo: message.seq }),
    };
  }

  return async function post(connection: Caller, input: Post): Promise<Posted> {
    const placed = deliveries.place(connection, input);
    checkContent(input.content);
    let metadata: Metadata = {};
    let drafts: ReturnType<Attachments["draftAll"]> = [];
    if (input.metadata || input.mentions) {
      const split = splitMetadata(input.metadata ?? {}, input.mentions);
      metadata = split.metadata;
      secrets.refuse(checkJson("metadata", metadata));
      drafts = attachments.draftAll(split.attachments);
      secrets.refuse(JSON.stringify(drafts.map(({ attachment }) => attachment)));
    }
    if (!drafts.length && !/\S/.test(input.content))
      throw new ParleyError("INVALID_ARGUMENT", "content: must not be blank", { field: "content" });
    secrets.refuse(input.content, input.author);
    if (drafts.length) metadata.attachments = await Promise.all(drafts.map(attachments.save));
    return store.write(() => commit(placed, input, metadata));
  };
}
