import type { BusServer, Session } from "../adapters/acp/session-types.ts";
import type { Launch } from "../adapters/launch.ts";
import { userHome } from "../home.ts";
import { SELF } from "../self.ts";
import type { Claims } from "./claims/claims.ts";
import { inBackground, type Seat, type TeamOptions } from "./context.ts";
import { postAfterword } from "./endings.ts";
import type { Masks } from "./masks.ts";
import { isWithin } from "./paths.ts";
import { answerRequests, BUS_SERVER, type Place } from "./requests.ts";
import type { Reported, Seats } from "./seats.ts";
import type { Turns } from "./turns.ts";
import type { SeatView } from "./views.ts";

/** An agent answers `session/new` before it has connected to its MCP servers, and would take a prompt without them. */
const CONNECT_MS = 2000;
/** For an agent that may well ignore its MCP servers, and would be late with each first answer. */
const DOUBTFUL_CONNECT_MS = 300;

interface Process {
  folder: string;
  /** Stops it while it starts. */
  abort: AbortController;
  opened: Promise<Session>;
  session?: Session;
  /** What it was started with. */
  launch?: Launch;
  /** The bus's tools, once it has listed them. */
  tools?: string[];
  onToolsListed?(): void;
  idleTimer?: Timer;
}

interface Parts {
  seats: Seats;
  turns: Turns;
  claims: Claims;
  masks: Masks;
}

export type Processes = ReturnType<typeof createProcesses>;

const reportOf = ({ options, commands, usage }: Session): Reported => ({ options, commands, usage });

/** The seats' processes. One is started on demand, and given up when it has been idle for long. */
export function createProcesses(options: TeamOptions, parts: Parts) {
  const { bus, adapters, config, home, log, store, url } = options;
  const { seats, masks } = parts;
  const live = new Map<string, Process>();
  const leaving = new Map<string, Promise<void>>();
  /** By adapter: whether its program last listed the bus's tools. */
  const connects = new Map<string, boolean>();

  bus.events.on("seat.tools_listed", ({ agent_id, tools }) => {
    const process = live.get(agent_id);
    if (!process) return;
    process.tools = tools;
    if (process.launch) connects.set(process.launch.adapterId, true);
    process.onToolsListed?.();
    seats.changed(agent_id);
  });

  function busServer(seat: Seat): BusServer {
    const token = bus.identity.bearerOf(seat.id);
    const [command = "", ...args] = [...SELF, "stdio"];
    return {
      name: BUS_SERVER,
      url: `${url()}/mcp`,
      headers: { Authorization: `Bearer ${token}` },
      stdio: { command, args, env: { PARLEY_URL: url(), PARLEY_TOKEN: token } },
    };
  }

  /** Keeps what the session offers, to show while the seat has no process. */
  function remember(seatId: string, session: Session): void {
    const reported = reportOf(session);
    const saved = store.write(() => seats.update(seatId, { reported }));
    inBackground(options, "Saving a seat's options", saved);
  }

  function toolsListed(process: Process, adapter: string): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const isExpected = connects.get(adapter) ?? adapters.find(adapter)?.source !== "manual";
    function giveUp(): void {
      connects.set(adapter, false);
      resolve();
    }
    const timer = setTimeout(giveUp, isExpected ? CONNECT_MS : DOUBTFUL_CONNECT_MS);
    process.onToolsListed = resolve;
    process.abort.signal.addEventListener("abort", () => resolve());
    return promise.finally(() => clearTimeout(timer));
  }

  async function start(seat: Seat, place: Place, own: () => Process, signal: AbortSignal): Promise<Session> {
    const [{ openSession }, launch] = await Promise.all([
      import("../adapters/acp/session.ts"),
      adapters.launch(seat.adapter),
      leaving.get(seat.id),
    ]);
    signal.throwIfAborted();
    masks.learn(launch);
    const process = own();
    process.launch = launch;
    const session = await openSession({
      launch,
      signal,
      cwd: place.folder,
      localCwd: place.isRemote ? userHome(options.env) : undefined,
      previousId: seat.sessionFolder === place.folder ? seat.sessionId : null,
      previousFile: seat.sessionFile,
      busServer: place.isRemote ? undefined : busServer(seat),
      options: seat.chosen,
      transcripts: home.transcripts,
      timing: {
        handshakeMs: config.handshakeTimeout * 1000,
        silenceMs: config.silenceTimeout * 1000,
        quietMs: config.quietTimeout * 1000,
      },
      warn: log.warn,
      handlers: {
        ...answerRequests(options, parts, {
          seatId: seat.id,
          ...place,
          tools: () => process.tools,
          mask: masks.exact(seat),
        }),
        saidLater(text) {
          const posted = store.write(() => postAfterword(options, seats.find(seat.id), masks.of(seat)(text)));
          inBackground(options, `Posting what @${seat.handle} wrote after its turn`, posted);
        },
        changed: () => seats.changed(seat.id),
        closed: () => void (live.get(seat.id) === process && release(seat.id)),
      },
    });
    if (session.busTransport && !process.tools) await toolsListed(process, seat.adapter);
    process.session = session;
    if (!signal.aborted) remember(seat.id, session);
    return session;
  }

  /** Resolves when the seat's process, if it has one, is gone. */
  function release(seatId: string): Promise<void> {
    const process = live.get(seatId);
    if (!process) return leaving.get(seatId) ?? Promise.resolve();
    live.delete(seatId);
    clearTimeout(process.idleTimer);
    if (process.session) remember(seatId, process.session);
    else process.abort.abort();
    seats.changed(seatId);
    // Whoever waited for it to open reports why it did not.
    const gone: Promise<void> = process.opened
      .then(
        (session) => session.stop(),
        () => undefined,
      )
      .catch((error) => log.warn("An agent could not be stopped", error))
      .finally(() => leaving.get(seatId) === gone && leaving.delete(seatId));
    leaving.set(seatId, gone);
    return gone;
  }

  /** False once its adapter has been upgraded or uninstalled, or has another command, variables or MCP servers. */
  async function isCurrent({ launch }: Process): Promise<boolean> {
    return !launch || Bun.deepEquals(launch, await adapters.launch(launch.adapterId).catch(() => undefined));
  }

  /** Resolves when the processes that are ending have ended, and so write no more. */
  const drained = async (): Promise<void> => void (await Promise.all(leaving.values()));

  return {
    release,
    seatIds: (): string[] => [...live.keys()],

    /** The seat's session, if it has one or is about to. */
    settled: async (seatId: string): Promise<Session | undefined> => live.get(seatId)?.opened.catch(() => undefined),

    /** The seat's session in this folder. It is kept until `rest` is called. */
    async open(seat: Seat, place: Place): Promise<Session> {
      const old = live.get(seat.id);
      clearTimeout(old?.idleTimer);
      if (old?.folder === place.folder && (await isCurrent(old)) && old.session?.alive !== false) return old.opened;
      void release(seat.id);
      const abort = new AbortController();
      const opened = start(seat, place, () => process, abort.signal);
      const process: Process = { folder: place.folder, abort, opened };
      live.set(seat.id, process);
      try {
        return await opened;
      } catch (error) {
        if (live.get(seat.id) === process) void release(seat.id);
        throw error;
      }
    },

    /** Ends the processes that work in a folder or below it, and waits for those that are already ending. */
    async releaseIn(folder: string): Promise<void> {
      for (const [seatId, process] of live) if (isWithin(folder, process.folder)) void release(seatId);
      await drained();
    },

    drained,

    /** The seat has nothing to do for now. */
    rest(seatId: string): void {
      const process = live.get(seatId);
      if (!process) return;
      clearTimeout(process.idleTimer);
      process.idleTimer = setTimeout(() => release(seatId), config.seatIdleTimeout * 1000);
    },

    reportOf(seatId: string): Reported | undefined {
      const session = live.get(seatId)?.session;
      return session && reportOf(session);
    },

    stateOf(seatId: string): { isOpen: boolean; busTools: SeatView["bus_tools"] } | undefined {
      const process = live.get(seatId);
      if (!process) return undefined;
      const unlisted = process.session?.busTransport === null ? "unsupported" : "not_connected";
      return { isOpen: process.session !== undefined, busTools: process.tools ? "connected" : unlisted };
    },

    async close(): Promise<void> {
      await Promise.all([...live.keys(), ...leaving.keys()].map(release));
    },
  };
}
