import { type GetPromptResult, type Prompt, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";

type Arguments = Record<string, string | undefined>;

const needs = (name: string, description: string, required = true) => ({ name, description, required });

const PROMPTS: (Prompt & { write(args: Arguments): string })[] = [
  {
    name: "summarize_thread",
    description: "Ask for a summary of a thread.",
    arguments: [needs("topic", "The thread's topic"), needs("transcript", "Its messages")],
    write: ({ topic, transcript }) =>
      `Summarize this discussion of "${topic}" for someone who was not there. Say what was decided and why, what is still open, and who does what next.\n\n${transcript}`,
  },
  {
    name: "handoff_to_agent",
    description: "Write a message that passes a task to another agent.",
    arguments: [
      needs("from_agent", "Who passes the task on"),
      needs("to_agent", "Who takes it"),
      needs("task_description", "What is to be done"),
      needs("context", "What they should know first", false),
    ],
    write: ({ from_agent, to_agent, task_description, context }) =>
      [
        `@${to_agent?.replace(/^@/, "")}, ${from_agent} hands this task to you:`,
        task_description,
        context && `Background: ${context}`,
        "Say that you have taken it, and post the result in this thread.",
      ]
        .filter(Boolean)
        .join("\n\n"),
  },
];

export const PROMPT_LIST: Prompt[] = PROMPTS.map(({ write: _, ...prompt }) => prompt);

export function getPrompt(name: string, args: Arguments = {}): GetPromptResult {
  const prompt = PROMPTS.find((each) => each.name === name);
  if (!prompt) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `No prompt is named ${name}.`);
  const missing = prompt.arguments?.find((argument) => argument.required && args[argument.name] === undefined);
  if (missing) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `${missing.name} is required.`);
  return {
    description: prompt.description,
    messages: [{ role: "user", content: { type: "text", text: prompt.write(args) } }],
  };
}
