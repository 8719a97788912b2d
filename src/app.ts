import { rmSync } from "node:fs";
import type { Server } from "bun";
import { type AdapterEvents, createAdapters } from "./adapters/adapters.ts";
import { createBus } from "./bus/bus.ts";
import type { Config } from "./config.ts";
import { codeOf, messageOf, ParleyError } from "./errors.ts";
import { createHome, type Env, ensureOperatorToken, type Home, localUrl, writeAtomic } from "./home.ts";
import { LIMITS } from "./limits.ts";
import type { Log } from "./log.ts";
import { createHttp, type Http } from "./routes/http.ts";
import type { Services } from "./services.ts";
import { type Flags, loadSettings } from "./settings.ts";
import { openStore } from "./store/open.ts";
import { createTeam } from "./team/team.ts";

declare module "./bus/events.ts" {
  interface EventMap extends AdapterEvents {}
}

export interface AppOptions {
  home: Home;
  env: Env;
  log: Log;
  flags?: Flags;
}

export interface App extends Services {
  /** A link that signs one browser in as the operator. */
  signInLink(): string;
  stop(): Promise<void>;
}

/** How long open requests get to finish when the bus stops. */
const DRAIN_MS = 1000;

function listen({ host, port }: Config, fetch: Http["fetch"]): Server<undefined> {
  try {
    // Bun's own limit on a body is only a backstop: the guard refuses sooner, and says why.
    return Bun.serve({
      hostname: host,
      port,
      fetch,
      development: false,
      idleTimeout: 60,
      maxRequestBodySize: 64 * LIMITS.requestBytes,
    });
  } catch (error) {
    const why =
      codeOf(error) === "EADDRINUSE" ? "the port is in use. Stop what has it, or pass --port" : messageOf(error);
    throw new ParleyError("UNAVAILABLE", `Cannot listen on ${host}:${port}: ${why}.`);
  }
}

/** Opens the home, wires the parts together and starts listening. */
export async function startApp({ home, env, log, flags }: AppOptions): Promise<App> {
  const settings = loadSettings(home, env, flags);
  const { config } = settings;
  createHome(home);
  const store = await openStore(home);
  let server: Server<undefined>;
  let http: Http;
  let operatorToken: string;
  try {
    operatorToken = ensureOperatorToken(home);
    // Before the parts exist, so that a port in use leaves nothing to undo. No request arrives until this tick ends.
    server = listen(config, (request, own) => http.fetch(request, own));
  } catch (error) {
    await store.close();
    throw error;
  }
  const address = localUrl(config.host, server.port);
  const base = { home, env, log, settings, config, store, url: () => address };

  const bus = createBus({ ...base, operatorToken });
  const adapters = createAdapters({
    ...base,
    emit: (type, payload) => bus.events.emit(type, payload as never, { operatorOnly: true }),
  });
  const team = createTeam({ ...base, bus, adapters });
  const services: Services = { ...base, bus, adapters, team };
  http = createHttp(services, operatorToken);
  try {
    writeAtomic(home.address, JSON.stringify({ url: address, pid: process.pid }));
  } catch (error) {
    log.warn("The command line will not find this bus without --url", messageOf(error));
  }

  async function shutDown(): Promise<void> {
    const drained = server.stop();
    bus.close();
    await Promise.all([team.close(), adapters.close()]);
    await http.close();
    await Promise.race([drained, Bun.sleep(DRAIN_MS)]);
    void server.stop(true);
    try {
      rmSync(home.address, { force: true });
    } finally {
      await store.close();
    }
  }

  // The executable starts with the JIT compiler held back: code that only runs at the start is not worth its memory.
  Bun.unsafe.setJITPolicy(1);

  let stopped: Promise<void> | undefined;
  return { ...services, signInLink: http.signInLink, stop: () => (stopped ??= shutDown()) };
}
