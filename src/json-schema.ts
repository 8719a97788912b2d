import { type JsonSchema, toJsonSchema } from "@valibot/to-json-schema";
import type { AnySchema } from "./input.ts";

export type { JsonSchema };

/** What a schema accepts, as JSON Schema. Checks that JSON Schema cannot express are left out. */
export function jsonSchemaOf(schema: AnySchema): JsonSchema {
  const { $schema: _, ...json } = toJsonSchema(schema, {
    target: "draft-2020-12",
    typeMode: "input",
    errorMode: "ignore",
    overrideSchema: ({ jsonSchema }) =>
      jsonSchema.maximum === Number.MAX_SAFE_INTEGER ? { ...jsonSchema, maximum: undefined } : undefined,
  });
  return json;
}
