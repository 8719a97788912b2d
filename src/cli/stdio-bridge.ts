import { codeOf, messageOf } from "../errors.ts";
import { type Client, eventsOf, Unreachable } from "./client.ts";

type Id = string | number;

/** As much of a JSON-RPC message as carrying it needs. The bus checks the rest. */
interface Message {
  id?: Id | null;
  method?: string;
  params?: { name?: unknown; uri?: unknown; requestId?: Id; arguments?: Fields; _meta?: Fields };
  result?: { protocolVersion?: string };
  error?: unknown;
}

type Fields = Record<string, unknown>;

interface BridgeOptions {
  bus: Client;
  path: string;
  /** Absent when the bus is not this home's to start. */
  startBus?: () => Promise<unknown>;
  write(message: unknown): void;
  warn(text: string): void;
}

const RETRY_MS = 250;
const RELISTEN_MS = 1000;
/** A bus that is being restarted gets this long to come back before another is started, which would take its home. */
const RESTART_MS = 8000;
const GIVE_UP_MS = 30_000;

const failure = (id: Message["id"], code: number, message: string): Fields => ({
  jsonrpc: "2.0",
  id,
  error: { code, message },
});

/** The revision of 2026 has no session: each request names its version, and HTTP repeats some of it in headers. */
function statelessHeaders({ method, params }: Message): Record<string, string> | undefined {
  const version = params?._meta?.["io.modelcontextprotocol/protocolVersion"];
  if (typeof version !== "string" || !method) return undefined;
  const name = params?.name ?? params?.uri;
  const encoded = typeof name === "string" && { "mcp-name": `=?base64?${Buffer.from(name).toBase64()}?=` };
  return { "mcp-protocol-version": version, "mcp-method": method, ...encoded };
}

/** Whether a request may be sent again although the bus may have acted on it. A reply token makes a post count once. */
function isRepeatable({ method, params }: Message): boolean {
  if (method !== "tools/call") return true;
  return params?.name === "msg_wait" || (params?.name === "msg_post" && Boolean(params.arguments?.reply_token));
}

const neverArrived = (error: unknown): boolean =>
  error instanceof Unreachable && (!error.cause || /ConnectionRefused|ECONNREFUSED/.test(codeOf(error.cause) ?? ""));

async function* messagesOf(response: Response): AsyncGenerator<Message> {
  if (response.headers.get("content-type")?.startsWith("text/event-stream")) {
    for await (const { data } of eventsOf(response)) if (data) yield JSON.parse(data);
  } else if (response.ok) {
    if (response.status !== 202) yield* [await response.json()].flat();
  } else {
    const body = await response.json().catch(() => ({}));
    const detail = body.detail ?? `${response.url} answered ${response.status}.`;
    yield body.jsonrpc ? body : failure(null, -32000, detail);
  }
}

/** Carries an MCP client's lines to the bus's Streamable HTTP endpoint, and its messages back. */
export function createBridge({ bus, path, startBus, write, warn }: BridgeOptions) {
  const closing = new AbortController();
  const calls = new Map<Id, AbortController>();
  const open = new Set<Promise<void>>();
  const session: Record<string, string> = {};

  function post(message: Message, signal: AbortSignal): Promise<Response> {
    const kinds = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    const headers = { ...kinds, ...(statelessHeaders(message) ?? session) };
    return bus.send(path, { method: "POST", headers, body: JSON.stringify(message), signal });
  }

  /** Keeps a stream of notifications open, through restarts. `pass` returns true to end it for good. */
  async function keepListening(
    connect: () => Promise<Response>,
    pass: (message: Message) => boolean,
    signal: AbortSignal,
  ): Promise<void> {
    while (!signal.aborted) {
      try {
        for await (const message of messagesOf(await connect())) if (pass(message)) return;
      } catch (error) {
        if (!signal.aborted && !neverArrived(error)) warn(`Reconnecting. ${messageOf(error)}`);
      }
      if (!signal.aborted) await Bun.sleep(RELISTEN_MS);
    }
  }

  function listenToSession(): Promise<void> {
    const { signal } = closing;
    const pass = (message: Message): boolean => {
      if (message.method) write(message);
      return !message.method;
    };
    return keepListening(
      () => bus.send(path, { headers: { ...session, accept: "text/event-stream" }, signal }),
      pass,
      signal,
    );
  }

  /** A stopping bus completes each subscription. The client is not told, since the next bus takes it up. */
  function subscribe(request: Message, signal: AbortSignal): Promise<void> {
    let accepted: Fields | undefined;
    const pass = (message: Message): boolean => {
      if (message.method === "notifications/subscriptions/acknowledged") {
        if (!accepted) write(message);
        accepted = (message.params as { notifications: Fields }).notifications;
        return false;
      }
      if (message.result && Object.keys(accepted ?? {}).length) return false;
      write(message.method ? message : { ...message, id: request.id });
      return !message.method;
    };
    return keepListening(() => post(request, signal), pass, signal);
  }

  async function exchange(request: Message, signal: AbortSignal): Promise<void> {
    const response = await post(request, signal);
    for await (const message of messagesOf(response)) {
      if (message.method) {
        write(message);
        continue;
      }
      const id = response.headers.get("mcp-session-id");
      if (request.method === "initialize" && id && message.result?.protocolVersion) {
        const isFirst = !session["mcp-session-id"];
        Object.assign(session, { "mcp-session-id": id, "mcp-protocol-version": message.result.protocolVersion });
        if (isFirst) void listenToSession();
      }
      return write({ ...message, id: request.id });
    }
    throw new Error("The bus stopped before it answered.");
  }

  async function call(request: Message, signal: AbortSignal): Promise<void> {
    for (let downSince = 0; ; await Bun.sleep(RETRY_MS)) {
      const began = Date.now();
      try {
        return await exchange(request, signal);
      } catch (error) {
        if (signal.aborted) return;
        const isDown = neverArrived(error);
        if (!isDown && !isRepeatable(request))
          throw new Error(`${messageOf(error)} The call may have taken effect: check before you repeat it.`);
        // A call that was open for a while had a bus, so this is a new outage.
        if (!downSince || (!isDown && Date.now() - began > RELISTEN_MS)) downSince = Date.now();
        if (Date.now() - downSince > GIVE_UP_MS) throw error;
        if (Date.now() - downSince > RESTART_MS) await startBus?.();
      }
    }
  }

  function request(message: Message, id: Id): Promise<void> {
    const cancel = new AbortController();
    const signal = AbortSignal.any([cancel.signal, closing.signal]);
    const isSubscription = message.method === "subscriptions/listen";
    const done = (isSubscription ? subscribe : call)(message, signal)
      .catch((error) => write(failure(id, -32000, messageOf(error))))
      .finally(() => {
        if (calls.get(id) === cancel) calls.delete(id);
        open.delete(done);
      });
    calls.set(id, cancel);
    if (!isSubscription) open.add(done);
    return done;
  }

  async function take(message: Message): Promise<void> {
    if (typeof message !== "object" || !message) return write(failure(null, -32600, "This is not a JSON-RPC message."));
    const { id, method, params } = message;
    // Hanging up is how HTTP cancels. The bus needs no other notification, and makes no requests to answer.
    if (method === "notifications/cancelled") return calls.get(params?.requestId ?? "")?.abort();
    if (id === undefined || id === null || "result" in message || "error" in message) return;
    const done = request(message, id);
    // Whatever follows needs the session that this opens.
    if (method === "initialize") await done;
  }

  return {
    async receive(line: string): Promise<void> {
      let parsed: Message | Message[];
      try {
        parsed = JSON.parse(line);
      } catch {
        return write(failure(null, -32700, "This line is not valid JSON."));
      }
      for (const message of [parsed].flat()) await take(message);
    },

    async close(drainMs: number): Promise<void> {
      const timer = setTimeout(() => closing.abort(), drainMs);
      await Promise.all(open);
      clearTimeout(timer);
      closing.abort();
    },
  };
}
