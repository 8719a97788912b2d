import { isatty } from "node:tty";
import type { Command } from "commander";
import type { DecisionView } from "../bus/decisions.ts";
import type { ThreadView } from "../bus/threads.ts";
import { ParleyError } from "../errors.ts";
import { LIMITS, tooLarge } from "../limits.ts";
import type { SeatView } from "../team/views.ts";
import { findKeyboard, type Keyboard } from "./ask/keyboard.ts";
import { askPerson, refusalOf } from "./ask/questions.ts";
import { createScreen } from "./ask/screen.ts";
import type { Client } from "./client.ts";
import { type Cli, EXIT } from "./context.ts";
import { findThread } from "./find-thread.ts";
import { type Conversation, converse, type Ending } from "./follow/converse.ts";
import {
  agentList,
  eraseThread,
  fenced,
  reachBus,
  type SeatOptions,
  seat,
  startThread,
  topicOf,
  withSeatOptions,
} from "./follow/seating.ts";
import { oneLine, styled } from "./output.ts";

interface Flags extends SeatOptions {
  thread?: string;
}

const EXIT_CODES: Record<Ending, number> = { completed: 0, failed: EXIT.failed, waiting: 4, cancelled: 130 };
/** A caller may pass on a pipe that it never writes to or closes. */
const PIPE_PATIENCE_MS = 3000;

async function readPipe({ out }: Cli, isExpected: boolean): Promise<string> {
  const chunks: Uint8Array[] = [];
  const reader = Bun.stdin.stream().getReader();
  const giveUp = (): void => {
    out.note(styled("yellow", 'Nothing has come on standard input, so it is left out. Add "-" to wait for it.'));
    void reader.cancel();
  };
  const timer = isExpected ? undefined : setTimeout(giveUp, PIPE_PATIENCE_MS);
  for (let size = 0; ; ) {
    const { value } = await reader.read();
    clearTimeout(timer);
    if (!value) return new TextDecoder().decode(Buffer.concat(chunks));
    chunks.push(value);
    size += value.length;
    if (size > LIMITS.messageBytes) throw tooLarge("Standard input", LIMITS.messageBytes, "Name the file instead.");
  }
}

async function readPrompt(cli: Cli, words: string[]): Promise<string> {
  const typed = words
    .filter((word) => word !== "-")
    .join(" ")
    .trim();
  const piped = isatty(0) && !words.includes("-") ? "" : await readPipe(cli, !typed || words.includes("-"));
  if (!piped.trim()) return typed;
  return typed ? `${typed}\n\n${fenced(piped)}` : piped.trim();
}

/** A flag that is meant to hold an agent back must not be passed over because the agent has a seat already. */
async function keep(bus: Client, known: SeatView, { permissions, worktree }: Flags): Promise<SeatView> {
  if (worktree && !known.worktree)
    throw new ParleyError("CONFLICT", `@${known.handle} works in this thread without a worktree. Start a new thread.`);
  return permissions ? bus.patch(`/api/seats/${known.id}`, { permissions }) : known;
}

/** The handle of each named agent: one that sits in the thread already, or a new seat's. */
async function seatAll(bus: Client, thread: ThreadView, names: string[], flags: Flags): Promise<string[]> {
  const seated = await bus.get<SeatView[]>(`/api/threads/${thread.id}/seats`);
  const handles: string[] = [];
  for (const name of names) {
    const wanted = name.toLowerCase().replace(/^custom:/, "");
    const known = seated.find(({ handle }) => handle.toLowerCase() === wanted);
    handles.push((await (known ? keep(bus, known, flags) : seat(bus, thread.id, name, flags))).handle);
  }
  return handles;
}

async function ask(cli: Cli, names: string[], content: string, flags: Flags, keyboard?: Keyboard): Promise<void> {
  const { out } = cli;
  const bus = await reachBus(cli);
  let mentions: string[] = [];
  const fill = async (thread: ThreadView): Promise<ThreadView> => {
    mentions = await seatAll(bus, thread, names, flags);
    return thread;
  };
  const thread = await (flags.thread
    ? fill(await findThread(bus, flags.thread))
    : startThread(bus, { topic: topicOf(content), workspace: process.cwd() }, fill));

  const earlier = await bus.get<DecisionView[]>("/api/decisions");
  const screen = createScreen(out, cli.json);
  const stop = new AbortController();
  let stoppedAt = 0;
  let wasUnattended = false;
  let questions: Promise<unknown> = Promise.resolve();

  const decide: Conversation["decide"] = (question) => {
    const { decision, closed } = question;
    const answered = questions.then(() =>
      screen.hold(async () => {
        if (closed.aborted || stop.signal.aborted) return undefined;
        if (cli.json) out.json({ type: "decision", decision });
        const answer = keyboard && (await askPerson(out, keyboard, question));
        if (closed.aborted && closed.reason) out.note(styled("dim", "Answered in the console."));
        if (answer || closed.aborted) return answer;
        wasUnattended = true;
        // A decision that holds up no agent, or that was open before, can wait for the console.
        const canWait = decision.agent_id === null || earlier.some(({ id }) => id === decision.id);
        const refusal = canWait ? undefined : refusalOf(decision);
        const what = refusal ? "Declined" : "Left open in the console";
        out.note(styled("yellow", `${what}, with nobody here to ask: ${oneLine(decision.title)}`));
        return refusal ? { option: refusal.id } : ("leave" as const);
      }),
    );
    questions = answered;
    return answered;
  };

  function interrupt(): void {
    // Under npx or "bun run", one Ctrl-C arrives twice.
    if (stop.signal.aborted && Date.now() - stoppedAt > 500) process.exit(EXIT_CODES.cancelled);
    stoppedAt ||= Date.now();
    stop.abort();
  }
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, interrupt);

  if (cli.json) out.json({ type: "thread", thread_id: thread.id, handles: mentions });
  const message = { content, mentions };
  const ending = await converse({ bus, threadId: thread.id, message, stop: stop.signal, show: screen.show, decide })
    .catch(async (error) => {
      if (!flags.thread && (await bus.get<ThreadView>(`/api/threads/${thread.id}`)).latest_seq === 0)
        await eraseThread(bus, thread.id);
      throw error;
    })
    .finally(async () => {
      await questions;
      screen.endLine();
    });
  const status = ending === "completed" && wasUnattended ? "waiting" : ending;
  process.exitCode = EXIT_CODES[status];
  if (cli.json) return out.json({ type: "end", thread_id: thread.id, status });
  out.note(styled("dim", `\nGo on with: parley ask ${mentions.join(",")} --thread ${thread.id} "…"`));
  if (flags.worktree) out.note(styled("dim", `Review and merge with: parley open ${thread.id}`));
}

export function define(command: Command, cli: Cli): void {
  withSeatOptions(command)
    .description("Put a question or a task to agents in this folder, and stream their answers.")
    .argument("<agents>", "One or more agents, such as claude,codex.", agentList)
    .argument("[prompt...]", 'What to ask. Standard input is added to it; "-" waits for that however long it takes.')
    .option("--thread <thread>", "Go on in this thread, by id or name, instead of a new one.")
    .action(async (names: string[], words: string[], flags: Flags) => {
      const content = await readPrompt(cli, words);
      if (!content) command.error('error: say what to ask, as in: parley ask claude "What does this project do?"');
      const keyboard = findKeyboard();
      await ask(cli, names, content, flags, keyboard).finally(() => keyboard?.release());
    });
}
