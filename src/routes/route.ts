import type { Server } from "bun";
import type { Context } from "hono";
import * as v from "valibot";
import type { Caller } from "../bus/context.ts";
import { ParleyError } from "../errors.ts";
import { type AnySchema, isRecord, parse, parseJson } from "../input.ts";

/** `open`: anyone. `chat`: a local request, or any valid token. `operator`: the operator's token. */
export type Access = "open" | "chat" | "operator";

export interface HttpEnv {
  Bindings: Server<undefined>;
}

export type HttpContext = Context<HttpEnv>;

export interface Admitted {
  caller: Caller;
  /** Fires when the client hangs up, or its token is revoked. Reading it has a cost, hence the function. */
  signal(): AbortSignal;
}

export interface Call extends Admitted {
  http: HttpContext;
}

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

interface RouteOptions {
  status?: 201 | 202;
  /** The route reads the body itself. */
  rawBody?: true;
}

/** A REST route. The router, the OpenAPI document and the reference are all made from these. */
export interface Route extends RouteOptions {
  method: Method;
  path: string;
  access: Access;
  summary: string;
  /** Path parameters, query and JSON body, as one object. */
  input: AnySchema;
  /** Returns the JSON reply, a `Response`, or nothing for `{ok: true}`. */
  run(input: never, call: Call): unknown;
}

const declare =
  (access: Access) =>
  <Schema extends AnySchema>(
    line: `${Method} /${string}`,
    summary: string,
    input: Schema,
    run: (input: v.InferOutput<Schema>, call: Call) => unknown,
    options: RouteOptions = {},
  ): Route => {
    const [method, path] = line.split(" ") as [Method, string];
    return { method, path, access, summary, input, run, ...options };
  };

export const open = declare("open");
export const chat = declare("chat");
export const operator = declare("operator");

export const NoInput = v.object({});
export const ById = v.object({ id: v.string() });

async function readBody(request: Request): Promise<Record<string, unknown>> {
  const text = await request.text();
  if (!/\S/.test(text)) return {};
  const body = parseJson(text);
  if (body === undefined) throw new ParleyError("INVALID_ARGUMENT", "The request's body is not valid JSON.");
  if (isRecord(body)) return body;
  throw new ParleyError("INVALID_ARGUMENT", "The request's body must be a JSON object.");
}

export async function answer(route: Route, http: HttpContext, admitted: Admitted): Promise<Response> {
  const body = route.method === "GET" || route.rawBody ? undefined : await readBody(http.req.raw);
  const input = parse(route.input, { ...http.req.query(), ...body, ...http.req.param() });
  // Installs, waits and streams take longer than Bun lets a connection be quiet.
  http.env.timeout(http.req.raw, 0);
  const result = await route.run(input as never, { ...admitted, http });
  return result instanceof Response ? result : Response.json(result ?? { ok: true }, { status: route.status });
}
