import type { JSONRPCMessage, JSONRPCRequest, RequestId, ServerContext, Transport } from "@modelcontextprotocol/server";
import { sessionOf } from "../bus/identity.ts";
import type { Services } from "../services.ts";
import { createServer } from "./server.ts";
import { createSubscriptions } from "./subscriptions.ts";
import type { Connection } from "./tool.ts";
import type { Toolbox } from "./toolbox.ts";

/** Where the messages about one request go. `done` comes with its response, or alone if it was cancelled. */
export type Reply = (message: JSONRPCMessage | undefined, done: boolean) => void;

interface Exchange {
  clientId: RequestId;
  connection: Connection;
  reply: Reply;
}

interface Listener {
  uris: Set<string>;
  send(message: JSONRPCMessage): void;
}

export type Switchboard = Awaited<ReturnType<typeof createSwitchboard>>;

/**
 * Serves every client of the 2025 revisions from one SDK server, by giving their requests ids of its own.
 * A session is then only a name: it takes no memory, and a restart does not end it.
 */
export async function createSwitchboard(services: Services, toolbox: Toolbox) {
  const exchanges = new Map<RequestId, Exchange>();
  const listeners = new Map<string, Listener>();
  const subscriptions = createSubscriptions(services.store);
  let lastId = 0;

  const transport: Transport = {
    start: async () => {},
    close: async () => {},
    async send(message, options) {
      const isResponse = !("method" in message);
      const id = (isResponse ? message.id : options?.relatedRequestId) ?? 0;
      const exchange = exchanges.get(id);
      if (isResponse) exchanges.delete(id);
      exchange?.reply(isResponse ? { ...message, id: exchange.clientId } : message, isResponse);
    },
  };

  const connectionOf = ({ mcpReq }: ServerContext): Connection => {
    mcpReq.signal.throwIfAborted();
    return (exchanges.get(mcpReq.id) as Exchange).connection;
  };
  const server = createServer(services, toolbox, connectionOf);

  const changeSubscription =
    (change: "add" | "remove") => async (request: { params: { uri: string } }, context: ServerContext) => {
      const session = sessionOf(connectionOf(context).caller);
      if (!session) return {};
      await subscriptions[change](session, request.params.uri);
      listeners.get(session)?.uris[change === "add" ? "add" : "delete"](request.params.uri);
      return {};
    };
  server.setRequestHandler("resources/subscribe", changeSubscription("add"));
  server.setRequestHandler("resources/unsubscribe", changeSubscription("remove"));
  // The SDK answers nothing to a request that fails its schema; it only reports it here, before it returns.
  let isMalformed = false;
  server.onerror = () => {
    isMalformed = true;
  };
  await server.connect(transport);

  function cancel(requestId: RequestId): void {
    const exchange = exchanges.get(requestId);
    if (!exchange) return;
    transport.onmessage?.({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId } });
    exchange.reply(undefined, true);
    // The SDK takes a few microtasks to abort the handler, which may not have looked up its connection yet.
    exchange.reply = () => {};
    setImmediate(() => exchanges.delete(requestId));
  }

  /** Cancels a session's open requests, or the one that the client knows by `clientId`. */
  function cancelIn(session: string, clientId?: unknown): void {
    for (const [id, exchange] of exchanges) {
      if (
        sessionOf(exchange.connection.caller) === session &&
        (clientId === undefined || exchange.clientId === clientId)
      )
        cancel(id);
    }
  }

  return {
    cancelIn,

    /** Hands a request to the server. Returns how to cancel it. */
    request(request: JSONRPCRequest, connection: Connection, reply: Reply): () => void {
      const id = ++lastId;
      exchanges.set(id, { clientId: request.id, connection, reply });
      isMalformed = false;
      transport.onmessage?.({ ...request, id });
      if (isMalformed)
        void transport.send({ jsonrpc: "2.0", id, error: { code: -32600, message: "Not a valid JSON-RPC request." } });
      return () => cancel(id);
    },

    /** Sends a session's notifications to `send`, until the returned function is called. */
    listen(session: string, send: Listener["send"]): () => void {
      const listener = { uris: new Set(subscriptions.of(session)), send };
      listeners.set(session, listener);
      return () => void (listeners.get(session) === listener && listeners.delete(session));
    },

    resourcesChanged(changed: Set<string>): void {
      for (const { uris, send } of listeners.values()) {
        for (const uri of uris.intersection(changed))
          send({ jsonrpc: "2.0", method: "notifications/resources/updated", params: { uri } });
      }
    },

    toolsChanged(): void {
      for (const { send } of listeners.values()) send({ jsonrpc: "2.0", method: "notifications/tools/list_changed" });
    },

    endSession(session: string): Promise<void> {
      cancelIn(session);
      return subscriptions.remove(session);
    },
  };
}
