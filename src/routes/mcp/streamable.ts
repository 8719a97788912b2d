import { type JSONRPCMessage, type JSONRPCRequest, SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/server";
import { newId } from "../../ids.ts";
import type { Switchboard } from "../../mcp/switchboard.ts";
import type { Admitted, HttpContext } from "../route.ts";
import { connectionOf, isSessionId, type Outbox, openOutbox, rpcError, takeRequests } from "./wire.ts";

/** A call that takes longer than this becomes a stream, whose headers and keep-alives hold the connection open. */
const STREAM_AFTER_MS = 5000;
const ENDED_KEPT = 1000;

/**
 * Streamable HTTP for the 2025 revisions. The SDK's own transport ties a session to objects in memory; here any
 * session id is good until its client ends it, so clients carry on across a restart.
 */
export function createStreamable(switchboard: Switchboard, closing: AbortSignal) {
  const ended = new Set<string>();

  function exchange(
    http: HttpContext,
    admitted: Admitted,
    requests: JSONRPCRequest[],
    isBatch: boolean,
    session?: string,
  ): Promise<Response> {
    const { promise, resolve } = Promise.withResolvers<Response>();
    const headers = requests[0]?.method === "initialize" && session ? { "mcp-session-id": session } : undefined;
    const connection = connectionOf(http, admitted.caller, session);
    const canStream = http.req.header("accept")?.includes("text/event-stream");
    const hangUp = admitted.signal();
    const responses: JSONRPCMessage[] = [];
    let open = requests.length;
    let outbox: Outbox | undefined;

    function stream(): Outbox | undefined {
      if (!canStream) return void http.env.timeout(http.req.raw, 0);
      if (outbox) return outbox;
      outbox = openOutbox([hangUp], "", headers);
      for (const response of responses) outbox.send(response);
      resolve(outbox.response);
      return outbox;
    }

    function reply(message: JSONRPCMessage | undefined, done: boolean): void {
      if (message && (outbox || !done)) stream()?.send(message);
      else if (message) responses.push(message);
      if (!done || --open) return;
      clearTimeout(timer);
      hangUp.removeEventListener("abort", cancelAll);
      // A cancelled request gets no response, which only a stream can say.
      if (outbox || (!responses.length && stream())) outbox?.end();
      else
        resolve(
          responses.length
            ? Response.json(isBatch ? responses : responses[0], { headers })
            : new Response(null, { status: 202 }),
        );
    }

    const timer = setTimeout(stream, STREAM_AFTER_MS);
    const cancelAll = (): void => {
      for (const cancel of cancels) cancel();
    };
    hangUp.addEventListener("abort", cancelAll);
    const cancels = requests.map((request) => switchboard.request(request, connection, reply));
    if (hangUp.aborted) cancelAll();
    return promise;
  }

  async function end(session: string): Promise<Response> {
    if (ended.add(session).size > ENDED_KEPT) ended.delete(ended.values().next().value as string);
    await switchboard.endSession(session);
    return new Response(null, { status: 200 });
  }

  function listen(session: string, admitted: Admitted): Response {
    const outbox = openOutbox([admitted.signal(), closing], "retry: 1000\n\n");
    outbox.signal.addEventListener("abort", switchboard.listen(session, outbox.send));
    return outbox.response;
  }

  return (http: HttpContext, admitted: Admitted, body: unknown): Response | Promise<Response> => {
    const { method, headers } = http.req.raw;
    const given = headers.get("mcp-session-id");
    const session = isSessionId(given) ? given : undefined;
    const version = headers.get("mcp-protocol-version");
    if (session && ended.has(session)) return rpcError(404, -32001, "This session has ended. Initialize a new one.");
    if (version && session && !SUPPORTED_PROTOCOL_VERSIONS.includes(version)) {
      return rpcError(
        400,
        -32000,
        `Unsupported protocol version. Use one of ${SUPPORTED_PROTOCOL_VERSIONS.join(", ")}.`,
      );
    }
    if (method === "GET" && session) return listen(session, admitted);
    if (method === "DELETE" && session) return end(session);
    if (method !== "POST") return new Response(null, { status: 405, headers: { allow: "POST" } });
    const requests = takeRequests(body, switchboard, session);
    if (requests instanceof Response) return requests;
    if (!requests.length) return new Response(null, { status: 202 });
    return exchange(
      http,
      admitted,
      requests,
      Array.isArray(body),
      requests[0]?.method === "initialize" ? newId(26) : session,
    );
  };
}
