import type { Usage } from "../adapters/acp/card-types.ts";
import type { Message, Thread } from "../bus/context.ts";
import { type NewMessage, SYSTEM } from "../bus/messages.ts";
import { isOpen } from "../bus/threads.ts";
import { cutToBytes, LIMITS } from "../limits.ts";
import type { Seat, TeamOptions, Turn } from "./context.ts";
import type { Outcome } from "./runner.ts";
import type { Seats } from "./seats.ts";
import { type Turns, turnView } from "./turns.ts";
import type { Wakes } from "./wakes.ts";

const PASS = /^[\s*_`]{0,20}PASS[\s*_`.]{0,20}$/;
const SUMMARY_BYTES = 1000;

const CUT_SHORT: Record<string, string> = {
  max_tokens: "it reached its token limit",
  max_turn_requests: "it reached its limit of model requests",
  refusal: "its model refused to go on",
};

interface Parts {
  seats: Seats;
  turns: Turns;
  wakes: Wakes;
}

/** A text in pieces that each fit a message, cut at a line break where one is near. */
export function* piecesOf(text: string): Generator<string> {
  for (let rest = text; rest; ) {
    const most = cutToBytes(rest, LIMITS.messageBytes);
    const lineEnd = most.lastIndexOf("\n") + 1;
    const piece = most.length < rest.length && lineEnd > most.length / 2 ? most.slice(0, lineEnd) : most;
    yield piece;
    rest = rest.slice(piece.length);
  }
}

/** A seat's text as its messages. */
export function draftsOf({ id, handle }: Seat, text: string): NewMessage[] {
  return Array.from(piecesOf(text), (content) => ({ authorKind: "seat", authorId: id, author: handle, content }));
}

/** Inside a write. Posts what a seat has written between turns. */
export function postAfterword({ bus }: TeamOptions, seat: Seat | undefined, text: string): void {
  const thread = seat && bus.threads.findByKey(seat.threadKey);
  if (!thread || !isOpen(thread) || seat.stopped || PASS.test(text)) return;
  for (const draft of draftsOf(seat, text)) bus.messages.append(thread, draft);
}

/** An agent reports its session's cost so far, and starts again from 0 in a new session, or in a new process. */
export function costAfter(seat: Seat, usage: Usage | null | undefined): Partial<Seat> {
  if (!usage?.cost || !(usage.cost.amount >= 0)) return {};
  const { amount, currency } = usage.cost;
  const added = amount >= seat.sessionCost ? amount - seat.sessionCost : amount;
  return { cost: Number((seat.cost + added).toFixed(8)), sessionCost: amount, currency };
}

/** Inside a write. Stores how a turn ended, posts its answer, and wakes those who were owed one. */
export function createEndings({ bus: { messages, events } }: TeamOptions, { seats, turns, wakes }: Parts) {
  function noticeOf({ handle, command }: Turn, { status, failure, stopReason, text }: Outcome): string | undefined {
    if (failure) return `@${handle} failed: ${cutToBytes(failure.summary, SUMMARY_BYTES)}`;
    if (status === "cancelled") return `@${handle} was stopped.`;
    if (stopReason && Object.hasOwn(CUT_SHORT, stopReason)) return `@${handle} ended early: ${CUT_SHORT[stopReason]}.`;
    if (/\S/.test(text)) return undefined;
    return command ? `@${handle} ran ${command.split(/\s/, 1)[0]}.` : `@${handle} ended its turn without an answer.`;
  }

  function post(turn: Turn, seat: Seat, thread: Thread, outcome: Outcome): Message[] {
    const passes =
      PASS.test(outcome.text) && !turn.wokenBy.some((seq) => messages.at(thread, seq)?.authorKind === "operator");
    const answer = outcome.status === "completed" && !passes ? outcome.text.trim().toWellFormed() : "";
    const notice = noticeOf(turn, outcome);
    const drafts = draftsOf(seat, answer);
    // The card belongs to one message.
    return [...drafts, ...(notice ? [{ ...SYSTEM, content: notice }] : [])].map((draft, at) =>
      messages.append(thread, { ...draft, turnId: at === 0 ? turn.id : null }),
    );
  }

  /** A compacted context may have lost the briefing, which is then given again. */
  function mayHaveCompacted(turn: Turn, usage: Usage | null | undefined): boolean {
    const earlier = turns.before(turn)?.usage as Usage | null | undefined;
    return turn.command !== null || (usage?.used ?? Infinity) < (earlier?.used ?? 0) / 2;
  }

  return function end(turn: Turn, seat: Seat, thread: Thread, outcome: Outcome): Turn {
    const { status, failure, usage, stderr, told, reported } = outcome;
    const creditors = wakes.creditorsOf(seat, turn.upTo);
    const posted = post(turn, seat, thread, outcome);
    const [first] = posted;
    const asksFurther = first && wakes.debtorsOf(seat, first.seq).some((id) => !creditors.includes(id));
    const lowers = turn.lowered || seat.permissions === "read-only";
    const owedUpTo = seat.stopped ? thread.lastSeq : turn.upTo;
    const answered = asksFurther ? [] : wakes.answer(seat, owedUpTo, first?.seq ?? 0, lowers);
    const endedAt = Date.now();
    // After a failure the same messages go into the next prompt, as the agent may never have had them.
    const hasSeen = told !== undefined && status !== "failed";
    seats.update(seat.id, {
      ...(hasSeen && { seenSeq: turn.upTo, ...told }),
      ...(status === "failed" && { heardSeq: 0 }),
      ...(seat.briefing && mayHaveCompacted(turn, usage) && { briefing: "" }),
      ...costAfter(seat, usage),
      reported,
      failed: status === "failed",
      timeMs: seat.timeMs + (outcome.timeMs ?? endedAt - turn.startedAt),
    });
    const ended = turns.update(turn.id, {
      status,
      answered,
      endedAt,
      error: failure?.message,
      errorKind: failure?.kind,
      toolCalls: outcome.toolCalls,
      ignoredLines: outcome.ignoredLines,
      messageSeq: first?.seq,
      usage,
      stderr,
    });
    events.emit("turn.ended", turnView(ended, thread), { operatorOnly: true });
    return ended;
  };
}
