import type { Card, Usage } from "../adapters/acp/card-types.ts";
import { AgentFailure } from "../adapters/acp/failure.ts";
import type { Session } from "../adapters/acp/session-types.ts";
import type { Thread } from "../bus/context.ts";
import { toParleyError } from "../errors.ts";
import { type CardFeed, createCardFeed, emptyCard } from "./card-feed.ts";
import { inBackground, type Seat, type TeamOptions, type Turn } from "./context.ts";
import type { Folders } from "./folders.ts";
import { type Mask, type Masks, maskAll } from "./masks.ts";
import { isStrict, policyOf } from "./policy.ts";
import type { Processes } from "./processes.ts";
import type { Prompt, Prompts, Reading } from "./prompt.ts";
import type { Reported, Seats } from "./seats.ts";
import { commandIn } from "./slash-commands.ts";
import type { Turns } from "./turns.ts";

export interface Failure {
  kind: string;
  /** For the thread. */
  summary: string;
  /** For the operator: it may quote the program's output. */
  message: string;
}

/** How a turn ended. All its texts are masked. */
export interface Outcome {
  status: "completed" | "failed" | "cancelled";
  text: string;
  stderr?: string;
  usage?: Usage | null;
  stopReason?: string | null;
  failure?: Failure;
  toolCalls?: number;
  ignoredLines?: number;
  /** Set once a prompt with the unseen messages was sent. */
  told?: Prompt["told"];
  reported?: Reported;
  /** How long it ran, if not until now. */
  timeMs?: number;
}

const CUT_OFF = "The bus stopped during this turn. Retry to go on.";
const INTERRUPTED: Failure = { kind: "interrupted", summary: CUT_OFF, message: CUT_OFF };

/** Of a turn that was running when the bus last ended. */
export const LEFT_BEHIND: Outcome = { status: "failed", text: "", failure: INTERRUPTED, timeMs: 0 };

const unstarted = (): Outcome => ({ status: "cancelled", text: "" });

interface Run {
  card: Card;
  feed: CardFeed;
  mask: Mask;
  /** Set once it has been prompted. */
  session?: Session;
  halted?: "cancelled" | "interrupted";
}

interface Parts {
  seats: Seats;
  turns: Turns;
  folders: Folders;
  processes: Processes;
  prompts: Prompts;
  masks: Masks;
}

export type Runner = ReturnType<typeof createRunner>;

/** Takes one turn from its prompt to its outcome. */
export function createRunner(options: TeamOptions, { seats, turns, folders, processes, prompts, masks }: Parts) {
  const { bus, store, log } = options;
  const runs = new Map<string, Run>();
  const prompted = new WeakSet<Session>();

  function failureOf(thrown: unknown, mask: Mask): Failure {
    if (thrown instanceof AgentFailure)
      return maskAll({ kind: thrown.kind, summary: thrown.summary, message: thrown.message }, mask);
    const { message, cause } = toParleyError(thrown);
    if (cause) log.error("A turn failed", cause);
    return { kind: "cannot_launch", summary: mask(message), message: mask(message) };
  }

  async function converse(run: Run, turn: Turn, seat: Seat, thread: Thread, reading: Reading): Promise<Outcome> {
    const place = { folder: await folders.prepare(seat, thread), isRemote: seat.remote };
    if (run.halted) return unstarted();
    const session = await processes.open(seat, place);
    await session.setStrict(isStrict(policyOf(seats.get(seat.id), turn)));
    // Only a prompted session is recorded, since several agents cannot load any other.
    const isKnown = session.id === seat.sessionId && (session.continued || prompted.has(session));
    const afresh = isKnown ? {} : { briefing: null, sessionCost: 0 };
    const current = { ...seats.get(seat.id), ...afresh };
    const command = turn.command && commandIn(turn.command, session.commands);
    // A model that takes no images, behind an agent that does, would fail each turn that repeats the message.
    const before = turns.before(turn);
    const refusedImages = before?.errorKind === "agent_error" && /image/i.test(before.error?.split("\n\n", 1)[0] ?? "");
    const { blocks, told } = await (command
      ? prompts.command(command, current, reading)
      : prompts.compose(current, thread, reading, session.takesImages && !refusedImages));
    if (run.halted) return unstarted();
    const { card, place: start, result } = session.prompt(blocks, run.feed.add);
    Object.assign(run, { card, session });
    prompted.add(session);
    const saved = store.write(() => {
      turns.update(turn.id, { place: start });
      seats.update(seat.id, {
        ...afresh,
        sessionId: session.id,
        sessionFolder: place.folder,
        sessionFile: start?.file,
      });
    });
    inBackground(options, "Recording a turn's start", saved);
    const { failure, ...rest } = await result;
    const { options: offered, commands, usage } = session;
    return {
      ...maskAll(rest, run.mask),
      usage: card.usage,
      failure: failure ? failureOf(failure, run.mask) : undefined,
      told,
      reported: { options: offered, commands, usage },
    };
  }

  return {
    /** Never rejects. The turn's card can be read until `forget` is called. */
    async run(turn: Turn, seat: Seat, thread: Thread, reading: Reading): Promise<Outcome> {
      const mask = masks.of(seat);
      const feed = createCardFeed(
        () => run.card,
        mask,
        (version, patches) =>
          bus.events.emit(
            "turn.update",
            { thread_id: thread.id, turn_id: turn.id, version, patches },
            { operatorOnly: true },
          ),
      );
      const run: Run = { card: emptyCard(), feed, mask };
      runs.set(turn.id, run);
      const outcome = await converse(run, turn, seat, thread, reading).catch((error): Outcome => {
        if (run.halted) return unstarted();
        const left = error instanceof AgentFailure && {
          stderr: mask(error.evidence.stderr),
          ignoredLines: error.ignoredLines,
        };
        return { ...left, status: "failed", text: "", failure: failureOf(error, mask) };
      });
      feed.flush();
      // A program reads its credentials when it starts.
      if (outcome.failure?.kind === "login_needed") void processes.release(seat.id);
      processes.rest(seat.id);
      if (outcome.status === "completed") await folders.handIn(seat.id, thread);
      if (!run.halted || outcome.status === "completed") return outcome;
      if (run.halted === "cancelled") return { ...outcome, status: "cancelled", failure: undefined };
      return { ...outcome, status: "failed", failure: INTERRUPTED };
    },

    forget: (turnId: string): void => void runs.delete(turnId),

    halt(turn: Turn, why: NonNullable<Run["halted"]>): void {
      const run = runs.get(turn.id);
      if (!run || run.halted) return;
      run.halted = why;
      if (run.session) run.session.cancel();
      else void processes.release(turn.seatId);
    },

    snapshot: (turnId: string): ReturnType<CardFeed["snapshot"]> | undefined => runs.get(turnId)?.feed.snapshot(),
  };
}
