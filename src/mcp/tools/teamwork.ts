import * as v from "valibot";
import type { Agent, Caller, Thread } from "../../bus/context.ts";
import { Credentials } from "../../bus/identity.ts";
import { ParleyError } from "../../errors.ts";
import { described, whole } from "../../input.ts";
import type { Services } from "../../services.ts";
import { Delegate, TaskQuery } from "../../team/delegation.ts";
import { digestOf } from "../../team/digest.ts";
import { Ask } from "../../team/questions.ts";
import { messageBlocks } from "../present.ts";
import { Blocks, jsonBlock, type Tool, tool } from "../tool.ts";

const Whence = v.object({ ...Credentials.entries, thread_id: v.optional(v.string()) });
const COMPANION = { seats: "also", unlisted: ["agent_id", "token", "thread_id"] } satisfies Partial<Tool>;

/** The full schema also takes options with descriptions, which is not worth its length in every conversation. */
const LISTED_QUESTIONS = {
  type: "array",
  maxItems: 4,
  items: {
    type: "object",
    properties: {
      question: { type: "string" },
      options: { type: "array", items: { type: "string" } },
      multi_select: { type: "boolean" },
    },
    required: ["question"],
  },
};

export function teamworkTools({ bus, team, config }: Services): Tool[] {
  const { delegation, questions, feedback } = team;

  /** A seat acts in its own thread, whatever it names. */
  function place(
    connection: Caller,
    input: v.InferOutput<typeof Whence>,
  ): { agent: Agent; thread: Thread; seq: number } {
    const agent = bus.identity.requireAgent(connection, input);
    const { thread, bookmark } = bus.deliveries.placeOrOnly(
      { kind: "agent", agent },
      agent.kind === "seat" ? {} : input,
    );
    return { agent, thread, seq: bookmark?.seq ?? thread.lastSeq };
  }

  return [
    tool({
      ...COMPANION,
      name: "delegate_to_agent",
      description:
        "Hand a task to another agent, which works on it in a thread of its own. Returns task_id at once. Wait with get_delegation_status, or go on: the result then comes as a message.",
      input: v.object({ ...Delegate.entries, ...Whence.entries }),
      effect: "add",
      enabled: () => config.delegation,
      describe(properties) {
        const targets = delegation.targets();
        if (targets.length) properties.agent_type = { type: "string", enum: targets };
      },
      run(input, { caller }) {
        const { agent, thread } = place(caller, input);
        return delegation.delegate(agent, thread, input);
      },
    }),
    tool({
      ...COMPANION,
      name: "get_delegation_status",
      description: "Get the status and result of tasks that you delegated. Call again while one is running.",
      input: v.object({ ...TaskQuery.entries, ...Credentials.entries }),
      effect: "read",
      enabled: () => config.delegation,
      run: async (input, { caller, signal }) => ({
        tasks: await delegation.status(bus.identity.requireAgent(caller, input), input, signal),
      }),
    }),
    tool({
      ...COMPANION,
      name: "cancel_delegation",
      description: "Stop a task that you delegated.",
      input: v.object({ task_id: v.string(), ...Credentials.entries }),
      effect: "set",
      enabled: () => config.delegation,
      run: (input, { caller }) => delegation.cancel(bus.identity.requireAgent(caller, input), input.task_id),
    }),
    tool({
      ...COMPANION,
      name: "ask_user_question",
      description: "Ask the operator 1 to 4 questions and wait for the answers. Free text is always allowed.",
      input: v.object({ ...Ask.entries, ...Whence.entries }),
      effect: "add",
      enabled: () => config.ask,
      describe: (properties) => Object.assign(properties, { questions: LISTED_QUESTIONS }),
      run(input, { caller, signal }) {
        const { agent, thread } = place(caller, input);
        return questions.ask(agent, thread, input, signal);
      },
    }),
    tool({
      ...COMPANION,
      name: "check_user_feedback",
      description: "Read what the operator has written since you began. Call it between the steps of long work.",
      input: Whence,
      effect: "read",
      enabled: () => config.feedback,
      async run(input, { caller }) {
        if (!input.reply_token && caller.kind !== "agent")
          throw new ParleyError("INVALID_ARGUMENT", "reply_token is required", { field: "reply_token" });
        const { agent, thread, seq } = place(caller, input);
        const { messages, hasMore } =
          agent.kind === "seat" ? await feedback.forSeat(agent.id) : feedback.after(thread, seq);
        const head = jsonBlock({ count: messages.length, has_more: hasMore || undefined });
        return new Blocks([head, ...(await messageBlocks(bus, messages, true))]);
      },
    }),
    tool({
      name: "get_session_info",
      description: "Get a digest of another thread: its state, first and latest messages.",
      input: v.object({
        thread_id: described(v.string(), "id or name"),
        max_messages: v.optional(whole(1, 50), 10),
      }),
      effect: "read",
      seats: "also",
      enabled: () => config.lookup,
      run: ({ thread_id, max_messages }) =>
        digestOf(
          bus,
          bus.threads.get((bus.threads.find(thread_id) ?? bus.threads.findByName(thread_id))?.id ?? ""),
          max_messages,
        ),
    }),
  ];
}
