import { join } from "node:path";
import { until } from "./measure.ts";

export interface Server {
  name: string;
  url: string;
  /** Absent for a server that the benchmark did not start. */
  process?: Bun.Subprocess;
  restart?(): Promise<number>;
}

const running = new Set<Bun.Subprocess>();

export async function stop(child: Bun.Subprocess | undefined): Promise<void> {
  child?.kill();
  await child?.exited;
  if (child) running.delete(child);
}

export const stopAll = (): Promise<unknown> => Promise.all([...running].map(stop));

export async function freeUrl(): Promise<string> {
  const probe = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
  const { origin } = probe.url;
  await probe.stop(true);
  return origin;
}

/** Starts a server. Its `restart` gives the milliseconds from launching it again to an answer from /health. */
export async function launch(
  name: string,
  url: string,
  command: string[],
  env: Record<string, string | undefined>,
): Promise<Server> {
  const server: Server = { name, url, restart };
  async function restart(): Promise<number> {
    await stop(server.process);
    const start = performance.now();
    server.process = Bun.spawn(command, { env, stdout: "ignore", stderr: "ignore" });
    running.add(server.process);
    await until(
      () =>
        fetch(`${url}/health`, { keepalive: false }).then(
          ({ ok }) => ok,
          () => false,
        ),
      `${name} to start`,
      30_000,
    );
    return performance.now() - start;
  }
  await restart();
  return server;
}

export function parleyEnv(home: string): Record<string, string> {
  return {
    PATH: "/usr/bin:/bin",
    HOME: home,
    PARLEY_HOME: home,
    PARLEY_RATE_LIMIT: "0",
    PARLEY_REGISTRY_URL: "http://127.0.0.1:9/",
  };
}

export interface Parley extends Server {
  home: string;
  token: string;
  /** Sends a request as the operator, and fails on an error. */
  send(method: string, path: string, body?: object): Promise<Response>;
  json(method: string, path: string, body?: object): Promise<any>;
}

export async function launchParley(name: string, executable: string, home: string): Promise<Parley> {
  const url = await freeUrl();
  const server = await launch(name, url, [executable, "serve", "--port", new URL(url).port], parleyEnv(home));
  const token = (await Bun.file(join(home, "token")).text()).trim();
  async function send(method: string, path: string, body?: object): Promise<Response> {
    const response = await fetch(url + path, {
      method,
      body: body && JSON.stringify(body),
      headers: { authorization: `Bearer ${token}` },
    });
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return response;
  }
  const json: Parley["json"] = async (...request) => (await send(...request)).json();
  return Object.assign(server, { home, token, send, json });
}

export async function launchFloor(folder: string): Promise<Server> {
  const [url, outfile] = [await freeUrl(), join(folder, "floor")];
  await Bun.build({
    entrypoints: [join(import.meta.dir, "floor-server.ts")],
    bytecode: true,
    format: "esm",
    compile: { outfile },
  });
  return launch("Floor", url, [outfile, new URL(url).port, join(folder, "floor.db")], {});
}

/** Resident memory in MB. */
export async function memoryOf({ process: child }: Server): Promise<number | undefined> {
  return child && (Number(await Bun.$`ps -o rss= -p ${child.pid}`.text()) * 1024) / 1e6;
}
