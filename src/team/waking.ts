import * as v from "valibot";
import { type Message, OPERATOR, type Thread } from "../bus/context.ts";
import { ThreadRef } from "../bus/lifecycle.ts";
import { checkContent, OPERATOR_AUTHOR } from "../bus/messages.ts";
import { toHandle } from "../bus/names.ts";
import { isOpen } from "../bus/threads.ts";
import { LIMITS } from "../limits.ts";
import { createAddressing } from "./addressing.ts";
import type { Seat, TeamOptions } from "./context.ts";
import type { Controls } from "./controls.ts";
import { FOLDER_DECISION, folderOf } from "./folders.ts";
import { PAUSE_DECISION, type Pausing } from "./pausing.ts";
import type { Scheduler } from "./scheduler.ts";
import type { Seating } from "./seating.ts";
import type { Seats } from "./seats.ts";
import type { Turns } from "./turns.ts";
import type { WakeView } from "./views.ts";
import type { Wakes } from "./wakes.ts";

export const WakeQuery = v.object({
  ...ThreadRef.entries,
  content: v.string(),
  reply_to_msg_id: v.optional(v.string()),
});

/** How many messages may lie between a seat's request and an MCP agent's answer. */
const ANSWER_DISTANCE = 20;

interface Parts {
  seats: Seats;
  turns: Turns;
  wakes: Wakes;
  pausing: Pausing;
  scheduler: Scheduler;
  controls: Controls;
  seating: Seating;
}

/** What messages and the operator's decisions do to seats. */
export function createWaking(options: TeamOptions, parts: Parts) {
  const { seats, turns, wakes, pausing, scheduler, controls, seating } = parts;
  const { messages, pages, decisions, threads } = options.bus;
  const addressed = createAddressing(options, seats, turns);

  /** An MCP agent has no turns, so its next message is its answer to the seats that have asked it something. */
  function askersOf(thread: Thread, { authorId, seq }: Message): Seat[] {
    const recent = pages.read(thread, { before: seq, limit: ANSWER_DISTANCE, bytes: LIMITS.messageBytes }).messages;
    const own = recent.findLastIndex((each) => each.authorId === authorId);
    const asks = (message: Message): boolean =>
      message.authorKind === "seat" &&
      addressed(thread, message).others.some(({ agent }) => agent.id === authorId) &&
      !turns.find(message.turnId ?? "")?.wokenBy.includes(recent[own]?.seq ?? 0);
    return recent
      .slice(own + 1)
      .filter(asks)
      .flatMap((message) => seats.find(message.authorId ?? "") ?? []);
  }

  messages.onAppend((message, thread) => {
    const { authorKind, authorId, seq } = message;
    const isOperator = authorKind === "operator";
    if (message.humanOnly || !(isOperator || seats.anyIn(thread.key)) || !isOpen(thread)) return;
    const attended = isOperator ? pausing.attend(thread, true) : [thread];
    for (const seat of isOperator ? seats.in(thread.key) : [])
      if (seat.stopped) seats.update(seat.id, { stopped: false });
    const named = addressed(thread, message);
    const author = authorKind === "seat" ? seats.findEvenRemoved(authorId ?? "") : undefined;
    const lowered =
      authorKind === "guest" ||
      (author !== undefined && (author.permissions === "read-only" || turns.lastOf(author.id)?.lowered === true));
    const seated = named.adapters.map((adapter) => seating.place(thread, { adapter }));
    const woken = authorKind === "mcp" && !named.seats.length ? askersOf(thread, message) : named.seats;
    for (const seat of [...woken, ...seated])
      wakes.add(seat, seq, lowered, author?.threadKey === thread.key ? [author.id] : []);
    if (isOperator || woken.length) for (const each of attended) scheduler.advance(each);
  });

  decisions.onAnswer((decision, { option }, asked) => {
    const thread = threads.findByKey(asked.key) as Thread;
    const attended = pausing.attend(thread, false);
    if (decision.kind === PAUSE_DECISION) {
      if (option === "continue") pausing.proceed(thread, decision);
      else {
        controls.stopAll(thread);
        pausing.resume(threads.findByKey(thread.key) as Thread);
      }
    }
    if (decision.kind === FOLDER_DECISION && option === "cancel")
      controls.stop(seats.in(thread.key).filter((seat) => !folderOf(seat, thread)));
    for (const each of attended) scheduler.advance(each);
  });

  return {
    /** Whom a message of the operator's would reach. */
    preview({ thread_id, content, reply_to_msg_id }: v.InferOutput<typeof WakeQuery>): WakeView[] {
      checkContent(content);
      const thread = threads.get(thread_id);
      const replyToSeq = reply_to_msg_id ? messages.get(OPERATOR, reply_to_msg_id, thread).message.seq : null;
      if (!isOpen(thread)) return [];
      const named = addressed(thread, { ...OPERATOR_AUTHOR, content, replyToSeq, metadata: null });
      const none = { seat_id: null, adapter: null, as_lead: named.byDefault };
      return [
        ...named.seats.map(({ id, handle, adapter }) => ({
          ...none,
          kind: "seat" as const,
          handle,
          seat_id: id,
          adapter,
        })),
        ...named.adapters.map((adapter) => ({
          ...none,
          kind: "new_seat" as const,
          handle: toHandle(adapter),
          adapter,
        })),
        ...named.others.map(({ handle }) => ({ ...none, kind: "mcp" as const, handle })),
      ];
    },
  };
}
