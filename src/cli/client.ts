import { setTimeout as sleep } from "node:timers/promises";
import { EventSourceParserStream } from "eventsource-parser/stream";
import type { BusEvent } from "../bus/events.ts";
import { type ErrorBody, messageOf, ParleyError } from "../errors.ts";
import { type Env, type Home, readOperatorToken } from "../home.ts";
import { ensureLocalBus, findLocalBus } from "./local-bus.ts";

export interface ClientOptions {
  home: Home;
  env: Env;
  /** From `--url`. */
  url?: string;
  /** Start the home's bus if none runs and no URL was given. */
  start?: boolean;
  /** Never send the home's token: the caller acts for an agent. */
  asAgent?: boolean;
  /** How long a bus may leave even its health check unanswered. */
  patienceMs?: number;
}

export type Client = ReturnType<typeof createClient>;
export type Query = Record<string, string | number | boolean | undefined>;

/** No bus answered, as opposed to one that refused. */
export class Unreachable extends ParleyError {
  constructor(detail: string, options?: ErrorOptions) {
    super("UNAVAILABLE", detail, {}, options);
  }
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const RECONNECT_MS = 500;
const PATIENCE_MS = 15_000;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** An address as a person types or pastes it, less the path of an MCP endpoint. */
function baseOf(given: string): string {
  const url = URL.parse(given.includes("://") ? given : `http://${given}`);
  if (url && /^https?:$/.test(url.protocol)) return url.origin + url.pathname.replace(/(\/mcp(\/sse)?)?\/*$/, "");
  throw new ParleyError("INVALID_ARGUMENT", `The bus's address must be an http or https URL, not "${given}".`);
}

/** The error that a reply of 400 or more stands for. */
export async function refusalOf(response: Response): Promise<ParleyError> {
  const body: Partial<ErrorBody> | null = await response.json().catch(() => null);
  const { error, detail, ...extra } = body ?? {};
  if (typeof error === "string" && typeof detail === "string") return new ParleyError(error, detail, extra);
  return new Unreachable(`${response.url} answered ${response.status}, and not as Parley does.`);
}

/** The server-sent events of a reply. */
export function eventsOf(response: Response, onId?: (id: string) => void): AsyncIterable<{ data: string }> {
  const body = response.body ?? new Blob().stream();
  return body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream({ onId }));
}

/** An install or an import may take any time, so a request is given up only when the bus answers nothing else either. */
async function fetchWhileAlive(
  url: string,
  path: string,
  init: BunFetchRequestInit,
  patienceMs: number,
): Promise<Response> {
  const silence = new AbortController();
  const answered = new AbortController();
  async function watch(): Promise<never> {
    for (;;) {
      await sleep(patienceMs / 3, undefined, { signal: answered.signal });
      const signal = AbortSignal.any([answered.signal, AbortSignal.timeout(patienceMs)]);
      // A bus that refuses the check is stopping, and ends the request itself.
      await fetch(`${url}/health`, { method: "HEAD", proxy: init.proxy, redirect: "manual", signal }).catch(() =>
        signal.throwIfAborted(),
      );
    }
  }
  watch().catch(() => answered.signal.aborted || silence.abort(new Error("it does not answer. Is it suspended?")));
  const signal = init.signal ? AbortSignal.any([init.signal, silence.signal]) : silence.signal;
  return fetch(url + path, { ...init, signal, redirect: "manual", timeout: false }).finally(() => answered.abort());
}

/** A client of the REST API. It looks for the bus at each request, since a restart can move it. */
export function createClient({ home, env, url: flag, start, asAgent, patienceMs = PATIENCE_MS }: ClientOptions) {
  const given = flag || env.PARLEY_URL ? baseOf(flag || env.PARLEY_URL || "") : undefined;

  /** Where the bus is now, whether it is the home's own, and whether this runs under an agent that it has started. */
  async function locate(): Promise<{ url: string; isOwn: boolean; isSeat?: boolean }> {
    if (given && asAgent) return { url: given, isOwn: false };
    const own = start && !given ? await ensureLocalBus(home, env) : findLocalBus(home);
    // The home's own address replaces "localhost", which may lead to another program on the other IP version.
    if (own && (!given || given.replace("//localhost:", "//127.0.0.1:") === own.url || given === own.url))
      return { url: own.url, isOwn: true, isSeat: env.PARLEY_AGENT_RUN?.startsWith(`${own.pid}.`) };
    if (given) return { url: given, isOwn: false };
    throw new Unreachable(`No bus is running on ${home.root}. Start one with "parley", or pass --url.`);
  }

  /** Returns the reply whatever its status. */
  async function send(path: string, init: RequestInit = {}): Promise<Response> {
    const { url, isOwn, isSeat } = await locate();
    const token = env.PARLEY_TOKEN?.trim() || (isOwn && !asAgent && !isSeat && readOperatorToken(home));
    const headers = new Headers(init.headers);
    if (token) headers.set("authorization", `Bearer ${token}`);
    const proxy = isOwn || LOOPBACK.test(new URL(url).hostname) ? false : undefined;
    try {
      return await fetchWhileAlive(url, path, { ...init, headers, proxy }, patienceMs);
    } catch (error) {
      if (init.signal?.aborted) throw error;
      throw new Unreachable(`Cannot reach the bus at ${url}: ${messageOf(error)}`, { cause: error });
    }
  }

  /** Throws the bus's own error if it refuses. */
  async function request(path: string, init?: RequestInit): Promise<Response> {
    const response = await send(path, init);
    // No route answers with a page, but another program on the port, or a proxy's login, does.
    if (!response.ok || response.headers.get("content-type")?.startsWith("text/html")) throw await refusalOf(response);
    return response;
  }

  const verb =
    (method: string) =>
    async <Reply>(path: string, body?: unknown, signal?: AbortSignal): Promise<Reply> => {
      const json = body !== undefined && {
        body: JSON.stringify(body),
        headers: { "content-type": "application/json" },
      };
      return (await request(path, { method, signal, ...json })).json() as Promise<Reply>;
    };

  /**
   * Resolves once the stream is open, so that nothing after it is missed. The events go on through restarts of the
   * bus, each marked by `bus.reset`, until `signal` fires or the loop over them ends.
   */
  async function events(signal?: AbortSignal): Promise<AsyncGenerator<BusEvent>> {
    let lastId = "";
    const open = (): Promise<Response> =>
      request("/events", { signal, headers: lastId ? { "last-event-id": lastId } : {} });
    let first: Response | undefined = await open();

    async function* follow(): AsyncGenerator<BusEvent> {
      while (!signal?.aborted) {
        try {
          const response = first ?? (await open());
          first = undefined;
          for await (const { data } of eventsOf(response, (id) => (lastId = id))) yield JSON.parse(data);
        } catch (error) {
          if (error instanceof ParleyError && error.code !== "UNAVAILABLE") throw error;
        }
        if (!signal?.aborted) await Bun.sleep(RECONNECT_MS);
      }
    }
    return follow();
  }

  return {
    locate,
    send,
    request,
    events,
    get: verb("GET"),
    post: verb("POST"),
    put: verb("PUT"),
    patch: verb("PATCH"),
    delete: verb("DELETE"),
  };
}
