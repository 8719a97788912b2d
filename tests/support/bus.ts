import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type App, startApp } from "../../src/app.ts";
import { type Home, homeAt, readOperatorToken } from "../../src/home.ts";
import { createLog } from "../../src/log.ts";
import type { Flags } from "../../src/settings.ts";
import { cleanUp } from "./cleanup.ts";
import { rest } from "./rest.ts";

/** A new folder that is removed after the test. */
export function scratch(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "parley-test-")));
  cleanUp(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** An environment that shows the bus none of the user's files or agents, and nothing beyond loopback. */
export function cleanEnv(folder: string, more: Record<string, string> = {}): Record<string, string> {
  const HOME = join(folder, "user");
  mkdirSync(HOME, { recursive: true });
  return {
    HOME,
    PATH: "/usr/bin:/bin",
    PARLEY_HOME: join(folder, "home"),
    PARLEY_REGISTRY_URL: "http://127.0.0.1:9/registry.json",
    ...more,
  };
}

/** What a test has of any running bus: its address, and clients of its REST API. */
export function clientsOf(home: Home, url: string) {
  const token = readOperatorToken(home)!;
  const operator = rest(url, token);
  return {
    home,
    url,
    token,
    operator,
    guest: rest(url),
    /** A new thread of the operator's. Returns its id. */
    thread: async (body: object = {}): Promise<string> =>
      (await operator.post("/api/threads", { topic: "test", ...body })).id,
  };
}

export type TestBus = Awaited<ReturnType<typeof startBus>>;

/** A real bus in this process, on a free port and a scratch home. It is stopped after the test. */
export async function startBus(flags: Flags = {}, moreEnv: Record<string, string> = {}) {
  const folder = scratch();
  const env = cleanEnv(folder, moreEnv);
  const home = homeAt(env.PARLEY_HOME!);
  const log = createLog(({ level, text }) => level === "error" && console.error(text));
  let app: App = await startApp({ home, env, log, flags: { port: 0, ...flags } });
  cleanUp(() => app.stop());
  const url = app.url();
  return {
    get app() {
      return app;
    },
    folder,
    env,
    ...clientsOf(home, url),
    /** Stops the bus, runs `between`, and starts it again on the same home and port. */
    async restart(between?: () => unknown) {
      await app.stop();
      await between?.();
      app = await startApp({ home, env, log, flags: { ...flags, port: Number(new URL(url).port) } });
    },
  };
}
