import { Database } from "bun:sqlite";
import { closeSync, existsSync, fstatSync, openSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { codeOf, ParleyError } from "../errors.ts";
import { createHome, type Env, type Home } from "../home.ts";
import { SELF } from "../self.ts";

export interface LocalBus {
  url: string;
  pid: number;
}

/** A migration of a large database on a small machine comes before the bus listens. */
const START_MS = 120_000;
const KEPT_LOG_BYTES = 4 * 1024 * 1024;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

export function isLocked(home: Home): boolean {
  try {
    using lock = new Database(home.lock, { readonly: true });
    lock.query("select 1 from sqlite_schema").get();
    return false;
  } catch (error) {
    return codeOf(error) === "SQLITE_BUSY";
  }
}

/** The bus that runs on this home. After a power cut its pid and its port may be others', so its lock is tried too. */
export function findLocalBus(home: Home): LocalBus | undefined {
  try {
    const bus: LocalBus = JSON.parse(readFileSync(home.address, "utf8"));
    return isAlive(bus.pid) && isLocked(home) ? bus : undefined;
  } catch (error) {
    if (error instanceof SyntaxError || codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Starts a bus that outlives this process, unless one runs. Several callers at once get the same bus. */
export async function ensureLocalBus(home: Home, env: Env): Promise<LocalBus> {
  const running = findLocalBus(home);
  if (running) return running;
  createHome(home);
  const logPath = join(home.root, "bus.log");
  if (existsSync(logPath) && statSync(logPath).size > KEPT_LOG_BYTES) rmSync(logPath, { force: true });
  const log = openSync(logPath, "a", 0o600);
  const earlier = fstatSync(log).size;
  const child = Bun.spawn([...SELF, "serve", "--home", home.root], {
    cwd: home.root,
    env: { ...env, PARLEY_URL: undefined, PARLEY_TOKEN: undefined },
    stdio: ["ignore", log, log],
    detached: true,
    windowsHide: true,
  });
  child.unref();
  closeSync(log);

  for (const deadline = Date.now() + START_MS; Date.now() < deadline; await Bun.sleep(20)) {
    // A child that has lost a race for the home has ended too, but then the winner holds the lock.
    const hasFailed = (child.exitCode ?? child.signalCode) !== null && !isLocked(home);
    const bus = findLocalBus(home);
    if (bus) return bus;
    if (hasFailed) break;
  }
  const why = readFileSync(logPath).subarray(earlier).toString().trim().split("\n").at(-1);
  throw new ParleyError("UNAVAILABLE", `The bus did not start. ${why?.replace(/^parley: /, "") || `See ${logPath}.`}`);
}
