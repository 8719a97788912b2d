import { createCardFold, type Entry } from "./card.ts";
import type { CardPatch } from "./card-types.ts";
import { abortOf, type Connection, formatSeconds } from "./connection.ts";
import { AgentFailure } from "./failure.ts";
import { asText, contentText, type Loose } from "./loose.ts";
import { within } from "./process.ts";
import type { PromptBlock, Turn, TurnResult } from "./session-types.ts";
import type { Transcript } from "./transcript.ts";

export interface TurnOptions {
  connection: Connection;
  sessionId: string;
  transcript: Transcript | undefined;
  prompt: PromptBlock[];
  onPatches?(patches: CardPatch[]): void;
  /** Called just before `result` resolves. */
  onEnd(isCancelled: boolean): void;
}

/** A build or a test run may say nothing for much longer than a model. */
const OPEN_CALL_PATIENCE = 6;
const STOP_MS = 3000;
/** Some agents end a turn a moment before they have sent its text. */
const TRAILING_MS = 500;

export type RunningTurn = ReturnType<typeof startTurn>;

/** Sends one prompt and follows it to its end, however that comes. */
export function startTurn({ connection, sessionId, transcript, prompt, onPatches, onEnd }: TurnOptions) {
  const { timing, seen } = connection;
  const fold = createCardFold();
  const cancelled = new AbortController();
  const ended = new AbortController();
  const startedAt = Date.now();
  const place = transcript?.beginTurn(prompt) ?? null;
  let openRequests = 0;

  function record(entry: Entry): void {
    transcript?.add(entry);
    const patches = fold.apply(entry);
    if (patches.length) onPatches?.(patches);
  }

  function cancel(): void {
    if (cancelled.signal.aborted) return;
    void connection.notify("session/cancel", { sessionId });
    cancelled.abort();
  }

  async function attend<Result>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    openRequests++;
    try {
      return await work(AbortSignal.any([signal, cancelled.signal, ended.signal]));
    } finally {
      openRequests--;
      // The time that the person took is not the agent's silence.
      seen.heardAt = performance.now();
    }
  }

  const hasOutput = (): boolean => !!fold.text() || fold.toolCalls() > 0;

  async function reply(): Promise<Loose> {
    const answer = await connection.send("session/prompt", { sessionId, prompt });
    if (answer.stopReason === "end_turn" && !hasOutput()) await connection.quietFor(TRAILING_MS, ended.signal);
    if (answer.stopReason) return answer;
    // The reply only acknowledged the prompt, and the work comes after it.
    const lost = connection.closed.then(() => true);
    for (let rounds = 1; ; rounds++) {
      const isLost = await Promise.race([connection.quietFor(timing.quietMs, ended.signal), lost]);
      const isBusy = fold.hasOpenCall() || openRequests > 0;
      if (isLost && (isBusy || !fold.text() || (await connection.closed).exitCode !== 0)) throw await connection.lost();
      // A model can take a while to say its first word.
      if (!isBusy && (hasOutput() || rounds >= 10)) return answer;
    }
  }

  async function silence(): Promise<never> {
    for (;;) {
      await connection.quietFor(timing.silenceMs, ended.signal);
      const patience = timing.silenceMs * (fold.hasOpenCall() ? OPEN_CALL_PATIENCE : 1);
      if (openRequests > 0 || performance.now() - seen.heardAt < patience) continue;
      throw connection.fail("silent", `was silent for ${formatSeconds(patience)}, so it was stopped`);
    }
  }

  async function disobedience(): Promise<undefined> {
    await abortOf(cancelled.signal);
    await within(timing.cancelMs, abortOf(ended.signal));
  }

  function emptiness({ stopReason }: Loose): AgentFailure | null {
    // A slash command, such as /compact, may have nothing to say.
    if (hasOutput() || contentText(prompt).startsWith("/")) return null;
    // A failed prompt is sent again with the next one, which would then be refused too.
    if (stopReason === "refusal") return null;
    const reason = stopReason && stopReason !== "end_turn" ? ` (${stopReason})` : "";
    return connection.fail("no_output", `ended its turn with no output${reason}`);
  }

  async function run(): Promise<TurnResult> {
    const outcome = await Promise.race([reply(), silence(), disobedience()]).catch((error: AgentFailure) => error);
    const answer = outcome instanceof Error ? {} : (outcome ?? {});
    const stopReason = asText(answer.stopReason) ?? null;
    const isCancelled = cancelled.signal.aborted || stopReason === "cancelled";
    const failure = isCancelled ? null : outcome instanceof AgentFailure ? outcome : emptiness(answer);
    const mustStop = !outcome || failure?.kind === "silent" || !connection.isOpen();
    if (mustStop) cancel();
    ended.abort();
    if (mustStop) await within(STOP_MS, connection.stop());

    const { ignoredLines } = seen;
    const stderr = connection.child.stderr.text();
    seen.ignoredLines = 0;
    connection.child.ignored.clear();
    const end = {
      stopReason: isCancelled ? "cancelled" : failure ? "error" : (stopReason ?? "end_turn"),
      durationMs: Date.now() - startedAt,
      usage: answer.usage,
      requestId: answer.requestId,
      error: failure?.summary,
    };
    record({ k: "turn_end", p: end });
    onEnd(isCancelled);
    const status = isCancelled ? "cancelled" : failure ? "failed" : "completed";
    return { status, stopReason, text: fold.text(), failure, toolCalls: fold.toolCalls(), ignoredLines, stderr };
  }

  const turn: Turn = { card: fold.card, place, result: run() };
  return { turn, record, cancel, attend, openCall: fold.openCall };
}
