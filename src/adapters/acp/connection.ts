import { messageOf } from "../../errors.ts";
import { formatBytes, LIMITS } from "../../limits.ts";
import { VERSION } from "../../version.ts";
import { readAgentInfo } from "./agent-info.ts";
import { AgentFailure, type FailureKind } from "./failure.ts";
import { asRecord, asRecords, asText, type Loose } from "./loose.ts";
import { startProcess, within } from "./process.ts";
import type { ConnectOptions, ListedSession, Timing } from "./session-types.ts";
import { maskSecrets } from "./tail.ts";
import { createWire, isWork, LineTooLong } from "./wire.ts";

export type RequestHandler = (params: Loose, signal: AbortSignal) => Promise<unknown>;

export interface Listeners {
  update?(update: Loose, sessionId: string | undefined): void;
  /** By method. Any other request is answered "method not found". */
  requests?: Map<string, RequestHandler>;
}

export type Connection = Awaited<ReturnType<typeof connectAgent>>;

const TIMING: Timing = { handshakeMs: 60_000, silenceMs: 600_000, quietMs: 3000, cancelMs: 3000 };
const LOGIN_MS = 600_000;
const AUTH_REQUIRED = -32000;
const ABOUT_LOGIN = /authenticat|unauthori[sz]ed|\b(log|sign)(ged|ed)?[ -]?in\b|api[ _-]?key|credentials|\b401\b/i;
const ABOUT_LOAD = /rate.?limit|quota|overloaded/i;
/** Narrower, since a program's usage text names its `login` command too. */
const ASKS_FOR_LOGIN =
  /not (logged|signed) in|not authenticated|please (log|sign) ?in|(authentication|login) (is )?required/i;

export const formatSeconds = (ms: number): string => (ms < 120_000 ? `${ms / 1000} s` : `${ms / 60_000} minutes`);

/** Starts an agent's program and shakes hands with it. Throws an `AgentFailure`, as does each request. */
export async function connectAgent(options: ConnectOptions, listeners: Listeners = {}) {
  const { launch, signal } = options;
  const { client, RequestError, PROTOCOL_VERSION } = await import("@agentclientprotocol/sdk");
  signal?.throwIfAborted();
  const timing = { ...TIMING, ...options.timing };
  const child = startProcess(launch, options.localCwd ?? options.cwd);
  const seen = { ignoredLines: 0, heardAt: 0, work: 0 };

  const wire = createWire({
    stdout: child.stdout,
    write: child.write,
    update(update, sessionId) {
      if (isWork(update)) seen.work++;
      listeners.update?.(update, sessionId);
    },
    heard() {
      seen.heardAt = performance.now();
    },
    ignored(line) {
      seen.ignoredLines++;
      child.ignored.add(`${line}\n`);
    },
  });
  const rpc = client({ name: "parley" })
    .onRequest("*", async ({ method, params, signal }) => {
      const handler = listeners.requests?.get(method);
      if (!handler) throw RequestError.methodNotFound(method);
      return handler(asRecord(params), signal).catch((error) => {
        throw new RequestError(asRecord(error).code === "ENOENT" ? -32002 : -32603, messageOf(error));
      });
    })
    .onNotification("*", async ({ method, params, signal }) => {
      if (method === "cursor/update_todos") await listeners.requests?.get(method)?.(asRecord(params), signal);
    })
    .connect(wire);

  let stopped = false;
  async function stop(): Promise<void> {
    stopped = true;
    signal?.removeEventListener("abort", stop);
    await child.stop();
    rpc.close();
  }
  signal?.addEventListener("abort", stop);
  // A descendant that escaped could hold the pipe open for ever.
  void child.gone.then(() => within(2000, rpc.closed)).then(stop);
  const closed = rpc.closed.then(async () => {
    if (!stopped && !(rpc.signal.reason instanceof LineTooLong)) await child.settle();
    const evidence = child.evidence();
    void stop();
    return evidence;
  });

  const fail = (kind: FailureKind, happened: string, evidence = child.evidence()): AgentFailure =>
    new AgentFailure(
      kind,
      launch.adapterId,
      maskSecrets(happened, launch.secrets).slice(0, 2000),
      evidence,
      seen.ignoredLines,
    );

  /** Why the connection closed. */
  async function lost(): Promise<AgentFailure> {
    const evidence = await closed;
    if (rpc.signal.reason instanceof LineTooLong) {
      return fail("line_too_long", `wrote a line over the limit of ${formatBytes(LIMITS.acpLineBytes)}`, evidence);
    }
    if (seen.heardAt) return fail("crashed", "stopped unexpectedly", evidence);
    const kind = ASKS_FOR_LOGIN.test(evidence.stderr + evidence.stdout) ? "login_needed" : "cannot_launch";
    return fail(kind, "ended before it answered the handshake", evidence);
  }

  function refused(method: string, { code, message, data }: InstanceType<typeof RequestError>): AgentFailure {
    const more = asText(data) ?? asText(asRecord(data).details) ?? asText(asRecord(data).message);
    const said = more && !message.includes(more) ? `${message}: ${more}` : message;
    // Some agents use the code for "authentication required" for any error, and some never use it.
    const needsLogin = ABOUT_LOGIN.test(said) || (code === AUTH_REQUIRED && !/mcp|not found/i.test(said));
    if (needsLogin && !ABOUT_LOAD.test(said)) return fail("login_needed", `needs a login: ${said}`);
    return fail("agent_error", `answered ${method} with an error: ${said}`);
  }

  /** A request with no time limit. */
  async function send(method: string, params: Loose): Promise<Loose> {
    try {
      return asRecord(await rpc.agent.request(method, params));
    } catch (error) {
      throw error instanceof RequestError ? refused(method, error) : await lost();
    }
  }

  /** Resolves once the agent has said nothing for `ms`, counted from now at the earliest. */
  function quietFor(ms: number, until: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        const left = seen.heardAt + ms - performance.now();
        if (left > 0) timer = setTimeout(check, left);
        else resolve();
      };
      let timer = setTimeout(check, ms);
      until.addEventListener("abort", () => clearTimeout(timer));
    });
  }

  async function request(method: string, params: Loose, ms = timing.handshakeMs): Promise<Loose> {
    const answered = new AbortController();
    // An agent that chatters but never answers must time out too.
    const late = Promise.race([quietFor(ms, answered.signal), within(5 * ms, abortOf(answered.signal))]);
    const reply = await Promise.race([send(method, params), late]).finally(() => answered.abort());
    if (reply) return reply;
    const kind = method === "authenticate" ? "login_needed" : "handshake_timeout";
    throw fail(kind, `timed out: it did not answer ${method} within ${formatSeconds(ms)}`);
  }

  /** A closed connection is reported by the request that waits on it. */
  const notify = (method: string, params: Loose): Promise<void> => within(1000, rpc.agent.notify(method, params));

  async function shakeHands(): Promise<ReturnType<typeof readAgentInfo>> {
    const hasFiles = !!listeners.requests?.has("fs/read_text_file");
    const reply = await request("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      clientInfo: { name: "parley", title: "Parley", version: VERSION },
      clientCapabilities: {
        fs: { readTextFile: hasFiles, writeTextFile: hasFiles },
        terminal: false,
        auth: { terminal: true },
        session: { configOptions: { boolean: {} } },
        ...(listeners.requests?.has("elicitation/create") && { elicitation: { form: {}, url: {} } }),
        _meta: { "terminal-auth": true },
      },
    });
    if (launch.dialect.sendsInitialized) await notify("initialized", {});
    return readAgentInfo(reply, launch);
  }

  const info = await shakeHands().catch(async (error) => {
    await stop();
    throw error;
  });

  async function* listSessions(folder?: string): AsyncGenerator<ListedSession> {
    const cursors = new Set<string | undefined>();
    for (let cursor: string | undefined; !cursors.has(cursor); ) {
      cursors.add(cursor);
      const page = await request("session/list", { cursor, cwd: folder });
      for (const { sessionId, cwd, title, updatedAt } of asRecords(page.sessions)) {
        const time = Date.parse(String(updatedAt)) || null;
        yield { id: String(sessionId), cwd: asText(cwd) ?? options.cwd, title: asText(title) ?? null, updatedAt: time };
      }
      cursor = asText(page.nextCursor);
    }
  }

  return {
    info,
    timing,
    seen,
    child,
    closed,
    isOpen: (): boolean => !stopped && !rpc.signal.aborted,
    fail,
    lost,
    send,
    request,
    notify,
    quietFor,
    listSessions,
    /** Runs an auth method that the agent handles itself. It may wait for the person, in a browser. */
    authenticate(methodId: string): Promise<unknown> {
      // That browser must not close with the agent.
      child.spareOutsiders();
      return request("authenticate", { methodId }, LOGIN_MS);
    },
    stop,
  };
}

export function abortOf(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve())));
}
