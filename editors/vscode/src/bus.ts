import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { EventSourceParserStream } from "eventsource-parser/stream";
import * as vscode from "vscode";
import type { BusEvent } from "../../../src/bus/events.ts";
import { messageOf } from "../../../src/errors.ts";

export type Bus = ReturnType<typeof createBus>;

interface Link {
  url: string;
  version: string;
  token: string;
  hangUp: AbortController;
}

const LOOK_AGAIN_MS = 3000;

/** The window's hold on the home's bus. Finding, starting and stopping one is the executable's job. */
export function createBus(bundled: string, environment: NodeJS.ProcessEnv, log: vscode.OutputChannel) {
  const events = new vscode.EventEmitter<BusEvent>();
  const changes = new vscode.EventEmitter<void>();
  const closing = new AbortController();
  // Agents inherit the bus's environment, and the editor's own variables would make other editors and Node misbehave.
  const env = Object.fromEntries(
    Object.entries(environment).filter(([name]) => !/^(VSCODE_|ELECTRON_|PARLEY_(URL|TOKEN)$)/.test(name)),
  );
  let link: Link | undefined;
  let turn: Promise<unknown> = Promise.resolve();

  function run<Result>(...args: string[]): Promise<Result> {
    const settings = vscode.workspace.getConfiguration("parley");
    const home = settings.get<string>("home");
    const all = [...args, "--json", ...(home ? ["--home", home] : [])];
    return new Promise<string>((resolve, reject) => {
      execFile(
        settings.get<string>("executable") || bundled,
        all,
        { env, windowsHide: true },
        (error, stdout, stderr) => {
          if (!error) resolve(stdout);
          else reject(new Error(stderr.startsWith('{"error"') ? JSON.parse(stderr).detail : error.message));
        },
      );
    }).then(JSON.parse);
  }

  async function request({ url, token, hangUp }: Link, method: string, path: string): Promise<Response> {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(url + path, { method, headers, signal: hangUp.signal });
    if (!response.ok) throw new Error((await response.json()).detail);
    return response;
  }

  function setLink(next: Link | undefined): void {
    if (link === next) return;
    link?.hangUp.abort();
    link = next;
    changes.fire();
  }

  async function follow(own: Link, body: ReadableStream<BufferSource>): Promise<void> {
    try {
      for await (const { data } of body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()))
        events.fire(JSON.parse(data));
    } catch (error) {
      if (link === own) log.appendLine(`Lost the bus: ${messageOf(error)}`);
    }
    if (link === own) setLink(undefined);
  }

  function attach(...flags: string[]): Promise<Link> {
    async function attempt(): Promise<Link> {
      if (link) return link;
      const { url, version, home } = await run<{ url: string; version: string; home: string }>("status", ...flags);
      const token = (await readFile(join(home, "token"), "utf8")).trim();
      const next = { url, version, token, hangUp: new AbortController() };
      const { body } = await request(next, "GET", "/events");
      setLink(next);
      if (body) void follow(next, body);
      return next;
    }
    const attached = turn.then(attempt, attempt);
    turn = attached;
    return attached;
  }

  /** Notices a bus that another window or a terminal starts. It starts none, so that a stop is respected. */
  async function keepLooking(): Promise<void> {
    while (!closing.signal.aborted) {
      if (!link) await Promise.allSettled([attach()]);
      await sleep(LOOK_AGAIN_MS, undefined, { ref: false });
    }
  }
  void keepLooking();

  const start = (): Promise<Link> => attach("--start");

  return {
    run,
    start,
    current: (): Pick<Link, "url" | "version"> | undefined => link,
    onEvent: events.event,
    /** Fires when the bus comes or goes. */
    onChange: changes.event,
    /** Undefined while no bus runs. */
    get: async <Reply>(path: string): Promise<Reply | undefined> => link && (await request(link, "GET", path)).json(),

    /** A page of the console that signs in whoever opens it first. */
    async signedIn(path: string): Promise<URL> {
      const own = await start();
      const { code } = await (await request(own, "POST", "/api/sign-in/links")).json();
      return new URL(`${path}#sign-in=${code}`, own.url);
    },

    async stop(): Promise<void> {
      await run("stop");
      setLink(undefined);
    },

    /** Lets go of the bus, which goes on running. */
    detach: (): void => setLink(undefined),

    dispose(): void {
      closing.abort();
      link?.hangUp.abort();
    },
  };
}

const REFRESH_MS = 250;

/** Calls `refresh` when the bus comes or goes, and soon after events of some types, once for each burst. */
export function refreshOn(bus: Bus, types: RegExp, refresh: () => unknown): vscode.Disposable {
  let timer: ReturnType<typeof setTimeout> | undefined;
  return vscode.Disposable.from(
    bus.onChange(refresh),
    bus.onEvent(({ type }) => {
      if (timer || (type !== "bus.reset" && !types.test(type))) return;
      timer = setTimeout(() => {
        timer = undefined;
        refresh();
      }, REFRESH_MS);
    }),
    { dispose: () => clearTimeout(timer) },
  );
}
