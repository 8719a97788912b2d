import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import {
  camelCaseMethod,
  firstId,
  REQUEST_IDS,
  standardFields,
  standardMethod,
  standardUpdate,
  withStringPrompt,
} from "./aliases.ts";
import { readLines } from "./lines.ts";
import { asRecord, asText, type Loose, parseRecord } from "./loose.ts";

export interface WireOptions {
  stdout: AsyncIterable<Uint8Array>;
  write(text: string): Promise<void>;
  /** Updates go around the SDK, which would drop those that it does not know. */
  update(update: Loose, sessionId: string | undefined): void;
  /** Any ACP message has arrived. */
  heard(): void;
  ignored(line: string): void;
}

export class LineTooLong extends Error {}

/** Older forms, each tried only after the standard one was refused, and kept once it has worked. */
interface Forms {
  camelCase?: boolean;
  stringPrompt?: boolean;
}

interface RpcError {
  code: number;
  message: string;
  data?: unknown;
}

interface Sent {
  message: Loose;
  forms: Forms;
  /** Set once the agent has started on it: it must not be sent twice. */
  begun?: boolean;
  refusal?: RpcError;
}

const METHOD_NOT_FOUND = -32601;
/** An agent that sends requests faster than they are answered has to wait. */
const OPEN_REQUESTS = 256;

/** Whether an update is part of a turn's work, not news of the session. */
export const isWork = (update: Loose): boolean => /^(agent_|tool_call|plan)/.test(String(update.sessionUpdate));

function inForm(message: Loose, { camelCase, stringPrompt }: Forms): Loose {
  const method = asText(message.method);
  if (!method) return message;
  const params = stringPrompt && method === "session/prompt" ? withStringPrompt(asRecord(message.params)) : undefined;
  return { ...message, method: camelCase ? camelCaseMethod(method) : method, params: params ?? message.params };
}

function nextForms({ message, forms, begun }: Sent, error: RpcError): Forms | undefined {
  const method = String(message.method);
  if (error.code === METHOD_NOT_FOUND) {
    return camelCaseMethod(method) === method || forms.camelCase ? undefined : { ...forms, camelCase: true };
  }
  if (method !== "session/prompt" || forms.stringPrompt || begun) return undefined;
  const wantsString = [-32600, -32602].includes(error.code) || /\bstring\b/i.test(JSON.stringify(error));
  return wantsString ? { ...forms, stringPrompt: true } : undefined;
}

function toRpcError(given: unknown): RpcError {
  const { code, message, data } = asRecord(given);
  return { code: Number.isInteger(code) ? Number(code) : -32603, message: asText(message ?? given) ?? "error", data };
}

/** The one stage between an agent's pipes and the SDK. All tolerance of dialects and noise is here. */
export function createWire({ stdout, write, update, heard, ignored }: WireOptions): Stream {
  const lines = readLines(stdout);
  const sent = new Map<string, Sent>();
  let forms: Forms = {};
  let openRequests = 0;
  let answered: (() => void) | undefined;

  const send = (message: Loose): Promise<void> => write(`${JSON.stringify(message)}\n`);

  async function receiveReply(id: string, request: Sent, reply: Loose): Promise<Loose | undefined> {
    const error = reply.error ? toRpcError(reply.error) : undefined;
    const retry = error && nextForms(request, error);
    if (retry) {
      const refusal = error.code === METHOD_NOT_FOUND ? undefined : error;
      sent.set(id, { message: request.message, forms: retry, refusal });
      await send(inForm(request.message, retry));
      return undefined;
    }
    sent.delete(id);
    if (error) return { id: request.message.id, error: (!request.begun && request.refusal) || error };
    forms = { ...forms, ...request.forms };
    return { id: request.message.id, result: standardFields(reply.result) };
  }

  async function receiveCall(method: string, { id, params: given }: Loose): Promise<Loose | undefined> {
    const params = standardFields(given);
    const isRequest = typeof id === "string" || typeof id === "number";
    if (method === "session/update") {
      const standard = standardUpdate(params);
      if (isWork(standard)) for (const request of sent.values()) request.begun = true;
      update(standard, asText(params.sessionId));
      if (isRequest) await send({ jsonrpc: "2.0", id, result: {} });
      return undefined;
    }
    if (!isRequest) return { method, params };
    while (openRequests >= OPEN_REQUESTS) {
      await new Promise<void>((resolve) => {
        answered = resolve;
      });
    }
    openRequests++;
    return { id, method, params };
  }

  /** What the SDK should be given for a line, if anything. */
  function receive(line: string): Promise<Loose | undefined> | undefined {
    // A code that sets the terminal's title or colour has no line of its own.
    const message = parseRecord(line) ?? parseRecord(Bun.stripANSI(line)) ?? {};
    const method = standardMethod(asText(message.method) ?? "");
    // A line of a JSON log can have a `method` too.
    if (method && (message.jsonrpc || /^(session|fs|cursor)\//.test(method))) {
      heard();
      return receiveCall(method, message);
    }
    const id = String(firstId(message, ["id", ...REQUEST_IDS]));
    const request = sent.get(id);
    if (request && (message.jsonrpc || "result" in message || "error" in message)) {
      heard();
      return receiveReply(id, request, message);
    }
    if (line.trim()) ignored(line);
    return undefined;
  }

  async function pull(controller: ReadableStreamDefaultController<AnyMessage>): Promise<void> {
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      if (line.value.text === null) throw new LineTooLong();
      const message = await receive(line.value.text);
      if (message) return controller.enqueue({ jsonrpc: "2.0", ...message } as AnyMessage);
    }
    controller.close();
  }

  return {
    // Nothing is read ahead, so an update never overtakes the reply that came before it.
    readable: new ReadableStream({ pull }, { highWaterMark: 0 }),
    writable: new WritableStream({
      async write(message: Loose) {
        if (message.method && "id" in message) sent.set(String(message.id), { message, forms });
        await send(inForm(message, forms));
        if (message.method) return;
        openRequests--;
        answered?.();
      },
    }),
  };
}
