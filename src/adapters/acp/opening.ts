import type { ExtraMcpServer } from "../launch.ts";
import { type Connection, connectAgent, type Listeners } from "./connection.ts";
import { AgentFailure } from "./failure.ts";
import { asText, type Loose } from "./loose.ts";
import { within } from "./process.ts";
import type { AgentInfo, ConnectOptions, SessionSettings } from "./session-types.ts";

export interface Opened {
  connection: Connection;
  id: string;
  continued: boolean;
  reply: Loose;
  withServers: boolean;
}

interface Attempt {
  previousId: string | null | undefined;
  withServers: boolean;
}

/** Some agents go on replaying history for a moment after they have answered `session/load`. */
const REPLAY_QUIET_MS = 200;
/** Others answer first, and replay at their own pace. */
const LATE_REPLAY_QUIET_MS = 1000;

const pairs = (values: Record<string, string>): Loose[] =>
  Object.entries(values).map(([name, value]) => ({ name, value }));

function mcpServers({ launch, busServer }: SessionSettings, { can }: AgentInfo): Loose[] {
  const servers: ExtraMcpServer[] = launch.mcpServers.filter(({ name }) => name !== busServer?.name);
  if (busServer) {
    const { name, url, headers, stdio } = busServer;
    servers.unshift(can.http ? { name, type: "http", url, headers } : { name, ...stdio });
  }
  return servers.flatMap((server): Loose[] => {
    if ("command" in server) return [{ ...server, env: pairs(server.env) }];
    return can[server.type] ? [{ ...server, headers: pairs(server.headers) }] : [];
  });
}

const isRefusal = (error: unknown): boolean =>
  error instanceof AgentFailure && (error.kind === "agent_error" || error.kind === "login_needed");

/** Connects, and runs the auth method that this agent expects unasked. Any other would start a new login. */
export async function connectAndAuthenticate(options: ConnectOptions, listeners: Listeners): Promise<Connection> {
  const connection = await connectAgent(options, listeners);
  const method = options.launch.dialect.authMethod ?? "cursor_login";
  if (!connection.info.authMethods.some(({ id }) => id === method)) return connection;
  try {
    await connection.request("authenticate", { methodId: method });
  } catch (error) {
    // With an API key the agent may need no login. If it does, opening the session says so.
    if (isRefusal(error)) return connection;
    await connection.stop();
    throw error;
  }
  return connection;
}

/** Sends `session/load`, and resolves when the history has been replayed. */
export async function loadSession(connection: Connection, params: Loose): Promise<Loose> {
  const { seen, timing } = connection;
  const reply = await connection.request("session/load", params);
  const replayed = seen.work;
  const waited = new AbortController();
  const quiet = (ms: number): Promise<void> => within(timing.handshakeMs, connection.quietFor(ms, waited.signal));
  await quiet(REPLAY_QUIET_MS);
  if (!replayed || seen.work > replayed) await quiet(LATE_REPLAY_QUIET_MS);
  waited.abort();
  return reply;
}

async function continueSession(
  connection: Connection,
  settings: SessionSettings,
  params: Loose,
): Promise<Loose | null> {
  const { can } = connection.info;
  const forgotten = (error: unknown): null => {
    if (isRefusal(error)) return null;
    throw error;
  };
  const loaded = can.load ? await loadSession(connection, params).catch(forgotten) : null;
  if (loaded || !(can.resume || settings.launch.dialect.resumesUnadvertised)) return loaded;
  return connection.request("session/resume", params).catch(forgotten);
}

/** Starts the program and gets a session from it: load, else resume, else new. */
export async function openOrContinue(
  settings: SessionSettings,
  listeners: Listeners,
  { previousId, withServers }: Attempt = { previousId: settings.previousId, withServers: true },
): Promise<Opened> {
  const connection = await connectAndAuthenticate(settings, listeners);
  const servers = withServers ? mcpServers(settings, connection.info) : [];
  const params = { cwd: settings.cwd, mcpServers: servers };
  let isLoading = true;
  try {
    const old = previousId && (await continueSession(connection, settings, { ...params, sessionId: previousId }));
    if (old) return { connection, id: asText(old.sessionId) ?? previousId, continued: true, reply: old, withServers };
    isLoading = false;
    const reply = await connection.request("session/new", params);
    const id = asText(reply.sessionId ?? reply.id);
    if (id) return { connection, id, continued: false, reply, withServers };
    throw connection.fail("no_session_id", `opened a session but gave no session id: ${JSON.stringify(reply)}`);
  } catch (error) {
    await connection.stop();
    settings.signal?.throwIfAborted();
    // A session that kills or hangs its agent would otherwise block the seat for good.
    if (isLoading) return openOrContinue(settings, listeners, { previousId: null, withServers });
    const mayBeServers = error instanceof AgentFailure && (error.kind === "agent_error" || error.kind === "crashed");
    if (!mayBeServers || !servers.length) throw error;
    return openOrContinue(settings, listeners, { previousId: settings.previousId, withServers: false });
  }
}
