import type {
  AgentContext,
  ElicitationPropertySchema,
  PermissionOption,
  RequestPermissionRequest,
  ToolCall,
} from "@agentclientprotocol/sdk";
import type { DecisionAnswer, DecisionField, DecisionOption } from "../../store/schema/bus.ts";
import type { Conversation, Question } from "../follow/converse.ts";
import { fenced } from "../follow/seating.ts";
import { diffContent, escapeMarkdown, textContent, toolCallId, type Updates } from "./updates.ts";

export interface Editor {
  client: AgentContext;
  sessionId: string;
  updates: Updates;
  hasForms: boolean;
  /** The address of the console. */
  url: string;
}

const KINDS: PermissionOption["kind"][] = ["allow_once", "allow_always", "reject_once", "reject_always"];
const OTHER = " (in your own words)";

const declines = ({ kind }: DecisionOption): boolean => kind?.startsWith("reject") === true;

/** A choice that also takes free text becomes two properties, since a form has no such field. */
function propertiesOf(field: DecisionField): [string, ElicitationPropertySchema][] {
  const { id, label: title, description, type, options = [] } = field;
  const common = { title, description, default: field.default };
  const choices = options.map((option) => ({ const: option.id, title: option.label, description: option.description }));
  const shapes = {
    text: { type: "string" },
    folder: { type: "string" },
    number: { type: "number" },
    boolean: { type: "boolean" },
    choice: choices.length ? { type: "string", oneOf: choices } : { type: "string" },
    choices: { type: "array", items: { anyOf: choices } },
  };
  const other: [string, ElicitationPropertySchema] = [id + OTHER, { type: "string", title: title + OTHER }];
  return [[id, { ...shapes[type], ...common }], ...(field.other && choices.length ? [other] : [])];
}

function valuesOf(fields: DecisionField[], content: Record<string, unknown>): Record<string, unknown> {
  const entries = fields.map(({ id, type }) => {
    const [chosen, own] = [content[id], content[id + OTHER]];
    return [id, own ? (type === "choices" ? [chosen ?? [], own].flat() : own) : chosen];
  });
  return Object.fromEntries(entries);
}

/** Puts the thread's decisions to the editor. One that is answered in the console is taken back. */
export function createDecider({ client, sessionId, updates, hasForms, url }: Editor): Conversation["decide"] {
  const until = ({ closed }: Question) => ({ cancellationSignal: closed, stopWaitingOnCancel: true });

  /** `isShown` says that the call is one of an agent's, which goes on once it is allowed. */
  async function choose(
    question: Question,
    call: ToolCall,
    options: DecisionOption[],
    isShown = false,
  ): Promise<string | undefined> {
    const { closed, decision } = question;
    const offered = options.map(({ id, label, kind }) => ({
      optionId: id,
      name: label,
      kind: KINDS.find((each) => each === kind) ?? "allow_once",
    }));
    function settle(chosen: string | undefined): void {
      const option = [...options, ...decision.options].find(({ id }) => id === chosen);
      const status = !option || declines(option) ? "failed" : isShown ? "in_progress" : "completed";
      updates.send({ sessionUpdate: "tool_call_update", toolCallId: call.toolCallId, status });
    }
    // An editor that ignores a cancelled request still drops the prompt when its call moves on.
    const takeBack = (): void => settle((closed.reason as DecisionAnswer | null)?.option);
    closed.addEventListener("abort", takeBack);
    if (!isShown) updates.send({ sessionUpdate: "tool_call", status: "pending", ...call });
    const request: RequestPermissionRequest = { sessionId, toolCall: call, options: offered };
    const { outcome } = await client.request("session/request_permission", request, until(question));
    closed.removeEventListener("abort", takeBack);
    const chosen = outcome.outcome === "selected" ? outcome.optionId : undefined;
    settle(chosen);
    return chosen;
  }

  async function askPermission(question: Question): Promise<DecisionAnswer | undefined> {
    const { id, detail, options } = question.decision;
    const { text, command, paths = [], diffs = [], input } = detail;
    const texts = [text && escapeMarkdown(text), command && fenced(command)].flatMap((each) =>
      each ? [textContent(each)] : [],
    );
    const ownId = toolCallId(String(detail.turn_id), String(detail.tool_call_id));
    const isShown = updates.hasShown(ownId);
    const call: ToolCall = {
      toolCallId: isShown ? ownId : id,
      title: question.decision.title,
      // Editors approve some kinds by themselves, so what the policy would not allow never counts as a read.
      kind: command ? "execute" : diffs.length ? "edit" : "other",
      content: [...texts, ...diffs.map(diffContent)],
      locations: paths.map((path) => ({ path })),
      rawInput: command ? { command } : input,
    };
    const option = await choose(question, call, options, isShown);
    return options.some((each) => each.id === option) ? { option: option as string } : undefined;
  }

  async function askByForm(question: Question, accept: string): Promise<DecisionAnswer | undefined> {
    const { fields, detail, options } = question.decision;
    const requestedSchema = {
      type: "object" as const,
      properties: Object.fromEntries(fields.flatMap(propertiesOf)),
      required: fields.filter(({ required, other }) => required && !other).map(({ id }) => id),
    };
    const message = [question.problem, question.decision.title, detail.text].filter(Boolean).join("\n\n");
    const reply = await client.request(
      "elicitation/create",
      { sessionId, mode: "form", message, requestedSchema },
      until(question),
    );
    if (reply.action === "accept")
      return {
        option: accept,
        values: valuesOf(fields, (reply as { content?: Record<string, unknown> }).content ?? {}),
      };
    const refusal = options.find(declines);
    return refusal && { option: refusal.id };
  }

  /** Without forms, each choice is offered as the options of a permission request. */
  async function askByChoices(question: Question, accept: string): Promise<DecisionAnswer | undefined> {
    const { id, title, fields, options } = question.decision;
    const values: Record<string, unknown> = {};
    for (const { id: name, label, type, options: choices = [] } of fields) {
      const offered = choices.map((choice, at) => ({ id: `choice-${at}`, label: choice.label }));
      const call = { toolCallId: `${id}:${name}`, title: fields.length > 1 ? `${title}: ${label}` : title };
      const picked = await choose(question, call, [...offered, ...options.filter(declines)]);
      const choice = choices[offered.findIndex((each) => each.id === picked)];
      if (!choice) return options.some((each) => each.id === picked) ? { option: picked as string } : undefined;
      values[name] = type === "choices" ? [choice.id] : choice.id;
    }
    return { option: accept, values };
  }

  function ask(question: Question): Promise<DecisionAnswer | undefined> | undefined {
    const { fields, options } = question.decision;
    const accept = options.find((option) => !declines(option))?.id;
    if (!fields.length || !accept) return askPermission(question);
    if (hasForms) return askByForm(question, accept);
    return !question.problem && fields.every((field) => field.options?.length)
      ? askByChoices(question, accept)
      : undefined;
  }

  return async (question) => {
    const { decision, closed } = question;
    const inConsole = `[the console](${url}/threads/${decision.thread_id})`;
    // An editor that approves everything would let a loop or a budget run on for ever.
    if (decision.kind === "pause") {
      const how = decision.detail.reason === "budget" ? "Continue" : "Write again, or continue";
      updates.say(`${escapeMarkdown(decision.title)}. ${how} in ${inConsole}.`);
      return "leave";
    }
    const unanswered = (): undefined => {
      if (!closed.aborted) updates.say(`${escapeMarkdown(question.decision.title)}\n\nAnswer this in ${inConsole}.`);
    };
    if (closed.aborted) return undefined;
    return ask(question)?.catch(unanswered) ?? unanswered();
  };
}
