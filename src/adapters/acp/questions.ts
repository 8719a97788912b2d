import { asRecord, asRecords, asText, asTexts, type Loose } from "./loose.ts";
import type { Question, QuestionAnswer, QuestionField } from "./session-types.ts";

/** A request that needs the person: how to put it, and how to word the answer. */
export interface QuestionForm {
  read(params: Loose): Question;
  reply(answer: QuestionAnswer, params: Loose): unknown;
}

function choicesOf(schema: Loose): NonNullable<QuestionField["options"]> {
  const titled = asRecords(schema.oneOf ?? schema.anyOf).map((option) => ({
    id: String(option.const),
    label: String(option.title ?? option.const),
    description: asText(option.description),
  }));
  return [...titled, ...asTexts(schema.enum).map((id) => ({ id, label: id }))];
}

function typeOf(type: unknown, hasChoices: boolean): QuestionField["type"] {
  if (hasChoices) return type === "array" ? "choices" : "choice";
  if (type === "number" || type === "integer") return "number";
  return type === "boolean" ? "boolean" : "text";
}

function formFields({ properties, required }: Loose): QuestionField[] {
  return Object.entries(asRecord(properties)).map(([id, given]) => {
    const schema = asRecord(given);
    const options = choicesOf(schema.type === "array" ? asRecord(schema.items) : schema);
    return {
      id,
      label: asText(schema.title) ?? id,
      description: asText(schema.description),
      type: typeOf(schema.type, options.length > 0),
      options: options.length ? options : undefined,
      required: asTexts(required).includes(id),
      default: schema.default ?? undefined,
    };
  });
}

const elicitation: QuestionForm = {
  read: ({ message, url, requestedSchema }) => ({
    kind: "elicitation",
    title: asText(message) ?? "A question",
    text: asText(url) ? `Open ${url}` : asText(asRecord(requestedSchema).description),
    fields: formFields(asRecord(requestedSchema)),
  }),
  reply: (answer, { url }) =>
    answer.action === "accept" && !url ? { action: "accept", content: answer.values } : { action: answer.action },
};

const cursorQuestion: QuestionForm = {
  read: ({ title, questions }) => ({
    kind: "question",
    title: asText(title) ?? "A question",
    fields: asRecords(questions).map(({ id, prompt, options, allowMultiple }) => ({
      id: String(id),
      label: String(prompt ?? id),
      type: typeOf(allowMultiple ? "array" : "string", asRecords(options).length > 0),
      options: asRecords(options).map((option) => ({
        id: String(option.id),
        label: String(option.label ?? option.id),
      })),
      required: true,
    })),
  }),
  reply(answer) {
    if (answer.action !== "accept")
      return { outcome: { outcome: answer.action === "decline" ? "skipped" : "cancelled" } };
    const answers = Object.entries(answer.values).map(([questionId, chosen]) => ({
      questionId,
      selectedOptionIds: asTexts(chosen),
    }));
    return { outcome: { outcome: "answered", answers } };
  },
};

const cursorPlan: QuestionForm = {
  read: ({ name, overview, plan }) => ({
    kind: "plan",
    title: asText(name) ?? "A plan",
    text: asTexts([overview, plan]).join("\n\n"),
    fields: [],
  }),
  reply: ({ action }) => ({
    outcome: { outcome: { accept: "accepted", decline: "rejected", cancel: "cancelled" }[action] },
  }),
};

export const QUESTION_FORMS = new Map([
  ["elicitation/create", elicitation],
  ["cursor/ask_question", cursorQuestion],
  ["cursor/create_plan", cursorPlan],
]);
