import type * as v from "valibot";
import type { Caller } from "../bus/context.ts";
import type { AnySchema } from "../input.ts";

/** What a client's URL and credential say about it. */
export interface Connection {
  /** A seat is an agent here. Other agents share connections, and name themselves in each call's arguments. */
  caller: Caller;
  /** From `?lang=`. */
  language: string | undefined;
  /** From `?tools=core`. */
  coreOnly: boolean;
}

export interface ToolCall extends Connection {
  /** Fires when the client cancels the call or hangs up. */
  signal: AbortSignal;
}

export type Block = { type: "text"; text: string } | { type: "image"; data: string; mimeType: string };

/** A tool's reply, when it is more than one JSON value. */
export class Blocks {
  constructor(
    readonly content: Block[],
    readonly isError?: true,
  ) {}
}

export const jsonBlock = (value: unknown): Block => ({ type: "text", text: JSON.stringify(value) });

export interface Tool<Schema extends AnySchema = AnySchema> {
  name: string;
  /** Agents pay for each character of it, in every conversation. */
  description: string;
  input: Schema;
  /** What it does to the bus, for the client's approval prompts. `set` is safe to repeat. */
  effect: "read" | "add" | "set" | "destroy";
  /** Arguments that work but are not worth listing. */
  unlisted?: string[];
  /** It is listed under `?tools=core`, with only these arguments. */
  core?: string[];
  /** Seats get it too (`also`), or only they do. Their listing leaves out the credential arguments. */
  seats?: "also" | "only";
  /** It exists only while this is true. */
  enabled?(): boolean;
  /** Changes its listed JSON Schema, for what is only known at run time. */
  describe?(properties: Record<string, Record<string, unknown>>): void;
  /** Returns `Blocks`, or a value to send as JSON; nothing means `{ok: true}`. */
  run(input: v.InferOutput<Schema>, call: ToolCall): unknown;
}

export const tool = <Schema extends AnySchema>(definition: Tool<Schema>): Tool => definition;
