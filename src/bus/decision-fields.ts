import * as v from "valibot";
import { type AnySchema, parse, text, words } from "../input.ts";
import type { DecisionField, JsonObject } from "../store/schema/bus.ts";

const ANSWER_LENGTH = 16_000;

function schemaOf({ type, options = [], other, required }: DecisionField): AnySchema {
  const free = required ? words(ANSWER_LENGTH) : text(ANSWER_LENGTH);
  const choice = other ? free : v.picklist(options.map(({ id }) => id));
  if (type === "choices") return v.pipe(v.array(choice), v.minLength(required ? 1 : 0));
  return { text: free, folder: free, number: v.number(), boolean: v.boolean(), choice }[type];
}

/** Checks what the operator filled in against the fields that were asked. */
export function checkValues(fields: DecisionField[], values: JsonObject): JsonObject {
  const entries = fields.map((field) => [field.id, field.required ? schemaOf(field) : v.optional(schemaOf(field))]);
  const defaults = fields.filter((field) => field.default !== undefined).map((field) => [field.id, field.default]);
  const schema = v.object({ values: v.object(Object.fromEntries(entries)) });
  return parse(schema, { values: { ...Object.fromEntries(defaults), ...values } }).values;
}
