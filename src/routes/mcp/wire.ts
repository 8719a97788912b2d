import type { JSONRPCMessage, JSONRPCRequest } from "@modelcontextprotocol/server";
import type { Caller } from "../../bus/context.ts";
import { tidy } from "../../bus/names.ts";
import { isRecord, parseJson } from "../../input.ts";
import type { Switchboard } from "../../mcp/switchboard.ts";
import type { Connection } from "../../mcp/tool.ts";
import type { HttpContext } from "../route.ts";
import { eventStream } from "../streams.ts";

/**
 * A stream is dropped when this much has waited this long for its reader. Size alone shows no stall: one image wakes
 * all the agents that share a connection, and each gets a copy.
 */
const STALLED = { characters: 4 * 1024 * 1024, ms: 60_000 };
/** And when this much has, however briefly. */
const MOST_CHARACTERS = 48 * 1024 * 1024;
const BATCH_LIMIT = 100;

export const isSessionId = (id: string | null | undefined): id is string => /^[\x21-\x7e]{1,128}$/.test(id ?? "");

export const rpcError = (status: number, code: number, message: string): Response =>
  Response.json({ jsonrpc: "2.0", id: null, error: { code, message } }, { status });

export function connectionOf({ req }: HttpContext, caller: Caller, session?: string): Connection {
  const query = req.query();
  return {
    // An MCP client is never the operator, whatever token it was given.
    caller: caller.kind === "agent" ? { ...caller, session } : { kind: "guest", session, overMcp: true },
    language: tidy(query.lang ?? "").slice(0, 40) || undefined,
    coreOnly: query.tools?.toLowerCase() === "core",
  };
}

/** The JSON of a POST, or the response that refuses it. */
export async function readJson(request: Request): Promise<unknown> {
  if (!/^application\/json\b/i.test(request.headers.get("content-type") ?? "")) {
    return rpcError(415, -32000, "Send Content-Type: application/json.");
  }
  return parseJson(await request.text()) ?? rpcError(400, -32700, "The body is not valid JSON.");
}

/** Only as much as routing needs. The SDK checks the rest of a request. */
function isMessage(value: unknown): value is JSONRPCMessage {
  if (!isRecord(value) || value.jsonrpc !== "2.0") return false;
  if (!("method" in value)) return "result" in value || "error" in value;
  return !("id" in value) || typeof value.id === "string" || typeof value.id === "number";
}

/** Acts on the notifications in a body, and returns its requests or the response that refuses it. */
export function takeRequests(
  body: unknown,
  switchboard: Switchboard,
  session: string | undefined,
): JSONRPCRequest[] | Response {
  const messages: unknown[] = Array.isArray(body) ? body : [body];
  if (!messages.length || messages.length > BATCH_LIMIT || !messages.every(isMessage)) {
    return rpcError(400, -32600, "The body is not a JSON-RPC message.");
  }
  for (const message of messages) {
    const isCancel = "method" in message && message.method === "notifications/cancelled";
    if (isCancel && session) switchboard.cancelIn(session, message.params?.requestId ?? null);
  }
  return messages.filter((message): message is JSONRPCRequest => "method" in message && "id" in message);
}

export interface Outbox {
  response: Response;
  /** Fires when the stream is over. */
  signal: AbortSignal;
  send(message: JSONRPCMessage): void;
  end(): void;
}

/** An event stream of JSON-RPC messages, after a `preamble`. */
export function openOutbox(until: AbortSignal[], preamble = "", headers?: Record<string, string>): Outbox {
  const ending = new AbortController();
  const signal = AbortSignal.any([ending.signal, ...until]);
  let backlog = preamble;
  let waitingSince = Date.now();
  let ready: (() => void) | undefined;
  const source = {
    take(): string {
      const text = backlog;
      backlog = "";
      return text;
    },
    watch(listener: () => void): () => void {
      ready = listener;
      return () => {};
    },
  };
  return {
    response: eventStream(source, signal, headers),
    signal,
    end: () => ending.abort(),
    send(message) {
      if (!backlog) waitingSince = Date.now();
      if (backlog.length > (Date.now() - waitingSince > STALLED.ms ? STALLED.characters : MOST_CHARACTERS)) {
        backlog = "";
        ending.abort();
      }
      if (signal.aborted) return;
      backlog += `event: message\ndata: ${JSON.stringify(message)}\n\n`;
      ready?.();
    },
  };
}
