import * as v from "valibot";
import type { Agent, Thread } from "../bus/context.ts";
import type { Decision, Found } from "../bus/decisions.ts";
import { SYSTEM } from "../bus/messages.ts";
import { tidy } from "../bus/names.ts";
import { isOpen, requireOpen } from "../bus/threads.ts";
import { ParleyError } from "../errors.ts";
import { described, isRecord, text, words } from "../input.ts";
import { cutToBytes, LIMITS } from "../limits.ts";
import type { DecisionField } from "../store/schema/bus.ts";
import type { TeamOptions } from "./context.ts";
import type { Controls } from "./controls.ts";
import { maskAll } from "./masks.ts";
import { createRendezvous } from "./rendezvous.ts";
import type { Seats } from "./seats.ts";
import type { Turns } from "./turns.ts";
import type { Wakes } from "./wakes.ts";

const Option = v.union([words(500), v.object({ label: words(500), description: v.optional(text(2000)) })]);
const Question = v.object({
  question: words(2000),
  options: v.optional(v.pipe(v.array(Option), v.maxLength(12)), []),
  multi_select: v.optional(v.boolean()),
  // As agents spell it in their own tool of this name.
  multiSelect: v.optional(v.boolean()),
});

export const Ask = v.object({
  questions: v.optional(v.pipe(v.array(Question), v.minLength(1), v.maxLength(4))),
  question_id: v.optional(described(v.string(), "Instead, to go on waiting")),
});

export interface Asked {
  question_id: string;
  status: "pending" | "answered" | "declined" | "withdrawn";
  answers?: { question: string; answer: unknown }[];
  detail?: string;
}

const KIND = "question";
const OPEN_PER_AGENT = 8;
const PENDING = "No answer yet. Call again with question_id to wait, or go on: the answer will then come as a message.";

interface Parts {
  seats: Seats;
  turns: Turns;
  wakes: Wakes;
  controls: Controls;
}

export type Questions = ReturnType<typeof createQuestions>;

function fieldOf(
  { question, options, multi_select, multiSelect }: v.InferOutput<typeof Question>,
  at: number,
): DecisionField {
  const byLabel = new Map(options.map((each) => (isRecord(each) ? [each.label, each.description] : [each, undefined])));
  const field = { id: `q${at + 1}`, label: question, required: true };
  if (!byLabel.size) return { ...field, type: "text" };
  const choices = Array.from(byLabel, ([label, description]) => ({ id: label, label, description }));
  return { ...field, type: (multi_select ?? multiSelect) ? "choices" : "choice", options: choices, other: true };
}

/** What agents ask the operator through the bus's own tool. A question outlasts the call that asked it, and a restart. */
export function createQuestions({ store, bus }: TeamOptions, { seats, turns, wakes, controls }: Parts) {
  const { decisions, threads, members, messages, events, secrets } = bus;
  const waiters = createRendezvous();

  const isAsked = ({ kind, live }: Decision): boolean => kind === KIND && !live;
  const openOf = (agentId: string, thread?: Thread): Decision[] =>
    decisions
      .list(thread)
      .flatMap(({ decision }) => (isAsked(decision) && decision.agentId === agentId ? [decision] : []));

  function view({ id, status, answer, fields }: Decision): Asked {
    if (status === "open") return { question_id: id, status: "pending", detail: PENDING };
    if (!answer?.values) return { question_id: id, status: answer ? "declined" : "withdrawn" };
    const answers = fields.map((field) => ({ question: field.label, answer: answer.values?.[field.id] }));
    return { question_id: id, status: "answered", answers: maskAll(answers, secrets.mask) };
  }

  function open(agent: Agent, thread: Thread, questions: v.InferOutput<typeof Question>[]): Decision {
    requireOpen(thread);
    secrets.refuse(JSON.stringify(questions));
    if (openOf(agent.id).length >= OPEN_PER_AGENT)
      throw new ParleyError("RATE_LIMITED", `You have ${OPEN_PER_AGENT} questions open. Wait for their answers.`);
    const { handle } = members.join(thread, agent);
    const subject = questions.length > 1 ? `${questions.length} questions` : tidy(questions[0]?.question ?? "");
    return decisions.open(thread, {
      kind: KIND,
      agentId: agent.id,
      title: cutToBytes(`@${handle} asks: ${subject}`, 300),
      fields: questions.map(fieldOf),
      options: [
        { id: "answer", label: "Answer" },
        { id: "decline", label: "Skip", kind: "reject_once" },
      ],
    });
  }

  decisions.onAnswer((decision, _answer, thread) => {
    const { id, agentId, fields } = decision;
    if (!isAsked(decision) || !agentId) return;
    // A call that a seat left open at the end of its turn has nobody listening.
    if (waiters.has(id) && (!seats.find(agentId) || turns.runningOf(agentId))) return;
    const { answers } = view(decision);
    const lines = answers?.map(({ question, answer }) => `${question}\n→ ${[answer].flat().join(", ")}`);
    const report = lines
      ? ["The operator answered:", ...lines]
      : ["The operator skipped:", ...fields.map(({ label }) => label)];
    const content = cutToBytes(report.join("\n\n"), LIMITS.messageBytes);
    messages.append(thread, { ...SYSTEM, content, metadata: { question_id: id, handoff_target: agentId } });
  });
  events.on("decision.closed", ({ id }) => waiters.wake(id));
  // An ended thread shows no decisions, so nobody would answer.
  for (const event of ["thread.state", "thread.deleted"] as const)
    events.on(event, ({ id }) => {
      const thread = threads.find(id);
      if (!thread || !isOpen(thread)) waiters.wake(id);
    });
  controls.onStop((seat) => {
    for (const { id } of openOf(seat.id, threads.findByKey(seat.threadKey))) decisions.withdraw(id);
  });

  return {
    anyOpen: (agentId: string, thread: Thread): boolean => openOf(agentId, thread).length > 0,

    async ask(
      agent: Agent,
      thread: Thread,
      { questions, question_id }: v.InferOutput<typeof Ask>,
      signal: AbortSignal,
    ): Promise<Asked> {
      if (!question_id && !questions)
        throw new ParleyError("INVALID_ARGUMENT", "questions is required", { field: "questions" });
      const id = question_id || (await store.write(() => open(agent, threads.get(thread.id), questions ?? []))).id;
      function read(): Found {
        const found = decisions.find(id);
        if (!found || !isAsked(found.decision) || found.decision.agentId !== agent.id)
          throw new ParleyError("NOT_FOUND", `You have no question with the id ${id.slice(0, 80)}.`);
        if (found.decision.status === "open") requireOpen(found.thread);
        return found;
      }
      const seat = seats.find(agent.id);
      const asked = read();
      if (asked.decision.status === "open") await waiters.until([id, asked.thread.id], signal);
      // The answer came between two calls and was posted too, but needs no turn of its own now.
      else if (seat) await store.write(() => wakes.dropAnswer(seat, id));
      return view(read().decision);
    },

    close: waiters.close,
  };
}
