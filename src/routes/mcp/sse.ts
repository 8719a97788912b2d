import { newId } from "../../ids.ts";
import type { Switchboard } from "../../mcp/switchboard.ts";
import type { Admitted, HttpContext } from "../route.ts";
import { connectionOf, isSessionId, type Outbox, openOutbox, readJson, rpcError, takeRequests } from "./wire.ts";

/** How long a message waits for its session's stream to come back, as after a restart. */
const RECONNECT_MS = 3000;

/** The HTTP+SSE transport of 2024, which AgentChatBus's printed config uses and the SDK no longer has. */
export function createSse(switchboard: Switchboard, closing: AbortSignal) {
  const outboxes = new Map<string, Outbox>();
  const reconnects = new EventTarget();

  function reconnected(session: string): Promise<Outbox | undefined> {
    return new Promise((resolve) => {
      const signal = AbortSignal.timeout(RECONNECT_MS);
      const done = (): void => resolve(outboxes.get(session));
      signal.addEventListener("abort", done);
      reconnects.addEventListener(session, done, { signal, once: true });
    });
  }

  return {
    /**
     * The session's id is the stream's event id, so a client that reconnects with Last-Event-ID keeps its session. The
     * official clients leave that header out, and move to the new session that they are given.
     */
    open(http: HttpContext, admitted: Admitted): Response {
      const last = http.req.header("last-event-id");
      const session = isSessionId(last) ? last : newId(26);
      const query = new URL(http.req.url).searchParams;
      query.set("sessionId", session);
      outboxes.get(session)?.end();
      const outbox = openOutbox(
        [admitted.signal(), closing],
        `retry: 500\nid: ${session}\nevent: endpoint\ndata: /mcp/messages?${query}\n\n`,
      );
      const stopListening = switchboard.listen(session, outbox.send);
      outboxes.set(session, outbox);
      outbox.signal.addEventListener("abort", () => {
        outboxes.delete(session);
        stopListening();
        switchboard.cancelIn(session);
      });
      reconnects.dispatchEvent(new Event(session));
      return outbox.response;
    },

    async receive(http: HttpContext, admitted: Admitted, session: string): Promise<Response> {
      const body = await readJson(http.req.raw);
      if (body instanceof Response) return body;
      const outbox = outboxes.get(session) ?? (await reconnected(session));
      if (!outbox)
        return rpcError(
          404,
          -32001,
          "This session's stream has ended, as when the bus restarts. Nothing was done: send the call again.",
        );
      const requests = takeRequests(body, switchboard, session);
      if (requests instanceof Response) return requests;
      const connection = connectionOf(http, admitted.caller, session);
      for (const request of requests)
        switchboard.request(request, connection, (message) => message && outbox.send(message));
      return new Response(null, { status: 202 });
    },
  };
}
