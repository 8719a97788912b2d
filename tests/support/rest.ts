import { cleanUp } from "./cleanup.ts";

export type Rest = ReturnType<typeof rest>;

/** Polls until `probe` gives something truthy, and returns that. */
export async function until<Value>(
  probe: () => Value | Promise<Value>,
  timeoutMs = 30_000,
): Promise<NonNullable<Value>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Still waiting after ${timeoutMs} ms for ${probe}`);
    await Bun.sleep(10);
  }
}

/** A REST client. `send` reports any status; the methods named after verbs throw on an error. */
export function rest(url: string, token?: string) {
  const auth: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};

  async function send(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const response = await fetch(url + path, {
      method,
      keepalive: false,
      headers: { ...auth, ...(body !== undefined && { "content-type": "application/json" }), ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const text = await response.text();
    const json: any = response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
    return { status: response.status, headers: response.headers, body: json };
  }

  const verb = (method: string) => async (path: string, body?: unknown, headers?: Record<string, string>) => {
    const reply = await send(method, path, body, headers);
    if (reply.status >= 400) throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`);
    return reply.body;
  };

  /** Follows /events until the test ends. */
  async function events(lastId?: string) {
    const hangUp = new AbortController();
    cleanUp(() => hangUp.abort());
    const headers = { ...auth, ...(lastId && { "last-event-id": lastId }) };
    const response = await fetch(`${url}/events`, { headers, signal: hangUp.signal, keepalive: false });
    const stream = { seen: [] as { id: string; type: string; payload: any }[], lastId, ended: false };
    const read = async () => {
      let text = "";
      for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) {
        const frames = (text + chunk).split("\n\n");
        text = frames.pop()!;
        for (const frame of frames) {
          stream.lastId = frame.match(/^id: (.*)/m)?.[1] ?? stream.lastId;
          const data = frame.match(/^data: ([^\n]*)/m)?.[1];
          if (data) stream.seen.push({ id: stream.lastId, ...JSON.parse(data) });
        }
      }
    };
    const end = () => Object.assign(stream, { ended: true });
    read().then(end, end);
    return Object.assign(stream, {
      close: () => hangUp.abort(),
      /** The payload of the first event of a type that passes `test`, past or future. */
      first: async (type: string, test = (_payload: any): unknown => true) =>
        (await until(() => stream.seen.find((event) => event.type === type && test(event.payload)))).payload,
    });
  }

  return {
    send,
    events,
    get: verb("GET"),
    post: verb("POST"),
    put: verb("PUT"),
    patch: verb("PATCH"),
    delete: verb("DELETE"),
  };
}
