import * as v from "valibot";
import { ParleyError } from "./errors.ts";
import { LIMITS, tooLarge } from "./limits.ts";

export type AnySchema = v.GenericSchema;

/** The parts of a valibot schema that tell which JSON type it wants. */
interface Shape {
  type: string;
  wrapped?: Shape;
  entries?: Record<string, Shape>;
  item?: Shape;
}

const TAKES_JSON = new Set(["number", "boolean", "array", "object", "loose_object", "strict_object", "record"]);
const FLAGS: Record<string, boolean> = {
  true: true,
  "1": true,
  yes: true,
  on: true,
  false: false,
  "0": false,
  no: false,
  off: false,
};

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** How much of a JSON text lies outside its strings. */
function structureOf(json: string): number {
  let outside = 0;
  let at = 0;
  for (let open = json.indexOf('"'); open >= 0; open = json.indexOf('"', at)) {
    outside += open - at + 2;
    if (outside > LIMITS.jsonStructureBytes) return outside;
    at = open + 1;
    for (let escaped = true; escaped; ) {
      const quote = json.indexOf('"', at);
      if (quote < 0) return outside;
      let slashes = 0;
      while (json[quote - 1 - slashes] === "\\") slashes++;
      escaped = slashes % 2 === 1;
      at = quote + 1;
    }
  }
  return outside + json.length - at;
}

/**
 * JSON from a client, or undefined if it is not JSON. A large body is mostly text or images; one made of millions
 * of tiny values would take seconds and gigabytes to parse, before any other limit could be checked.
 */
export function parseJson(json: string): unknown {
  if (json.length > LIMITS.jsonStructureBytes && structureOf(json) > LIMITS.jsonStructureBytes) {
    throw tooLarge(
      "The JSON outside its strings",
      LIMITS.jsonStructureBytes,
      "Metadata is limited to 64 KiB and 32 levels.",
    );
  }
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

function fromText(type: string, text: string): unknown {
  // What cannot be read is left as text, so that the schema reports what it wanted instead.
  if (type !== "boolean") return parseJson(text) ?? text;
  const word = text.trim().toLowerCase();
  return Object.hasOwn(FLAGS, word) ? FLAGS[word] : text;
}

/**
 * Models, query strings and environment variables send numbers, flags and JSON as text, and null or "" for
 * "not given". This reads each value as the type that its schema asks for, and drops nothing else.
 */
function coerce(shape: Shape, given: unknown): unknown {
  if (shape.wrapped) {
    if (given === undefined) return given;
    if (given === null) return shape.type === "optional" ? undefined : null;
    const isBlank = given === "" || given === "null";
    if (isBlank && shape.type === "optional" && shape.wrapped.type !== "string") return undefined;
    return coerce(shape.wrapped, given);
  }
  if (shape.type === "string") {
    if (typeof given === "number") return String(given);
    // Half of a surrogate pair cannot be stored as UTF-8, so it would not read back as it was sent.
    return typeof given === "string" ? given.toWellFormed() : given;
  }
  if (shape.type === "picklist") return typeof given === "string" ? matchOption(shape, given) : given;
  const value = typeof given === "string" && TAKES_JSON.has(shape.type) ? fromText(shape.type, given) : given;
  const { entries, item } = shape;
  if (item && Array.isArray(value)) return value.map((each) => coerce(item, each));
  if (!entries || !isRecord(value)) return value;
  const result = { ...value };
  for (const key in result) {
    const entry = Object.hasOwn(entries, key) ? entries[key] : undefined;
    if (entry) result[key] = coerce(entry, result[key]);
  }
  return result;
}

function matchOption(shape: Shape, given: string): unknown {
  const { options } = shape as Shape & { options: unknown[] };
  const word = given.trim().toLowerCase();
  return options.find((option) => String(option).toLowerCase() === word) ?? given;
}

function explain(issue: v.BaseIssue<unknown>): string {
  const field = v.getDotPath(issue);
  if (!field) return issue.message;
  if (issue.input === undefined) return `${field} is required`;
  const { message } = issue;
  return `${field}: ${message.length > 240 ? `${message.slice(0, 240)}…` : message}`;
}

/** Validates input at a boundary. The error names the field and what it allows. */
export function parse<Schema extends AnySchema>(schema: Schema, input: unknown): v.InferOutput<Schema> {
  const result = v.safeParse(schema, coerce(schema, input), { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new ParleyError("INVALID_ARGUMENT", explain(issue), { field: v.getDotPath(issue) ?? undefined });
}

/** Text that must not be blank. */
export const words = (max: number) => v.pipe(v.string(), v.regex(/\S/, "must not be blank"), v.maxLength(max));
export const text = (max: number) => v.pipe(v.string(), v.maxLength(max));
export const whole = (min = 0, max = Number.MAX_SAFE_INTEGER) =>
  v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max));
export const described = <Schema extends AnySchema>(schema: Schema, description: string) =>
  v.pipe(schema, v.description(description));

/** Any JSON object, with all its keys. valibot's own object schemas take arrays too and drop some key names. */
export const jsonObject: v.GenericSchema<Record<string, unknown>> = Object.assign(
  v.custom<Record<string, unknown>>(isRecord, "must be a JSON object"),
  { type: "record", key: v.string(), value: v.unknown() },
);
