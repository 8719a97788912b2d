import { messageOf, ParleyError } from "../errors.ts";
import { commandLine } from "./acp/command-line.ts";
import { createTail, maskSecrets } from "./acp/tail.ts";
import type { Variables } from "./variables.ts";

export interface RunOptions {
  env: Variables;
  cwd: string;
  signal: AbortSignal;
  timeoutMs: number;
  /** Masked in `output` and in lines, before either is cut short. */
  secrets?: string[];
  onLine?(line: string): void;
}

export interface Ran {
  ok: boolean;
  /** The end of stdout, to be parsed and never shown. */
  stdout: string;
  /** The end of both streams, as they came. */
  output: string;
}

const KEPT_CHARACTERS = 256 * 1024;
/** A daemon that the program left behind may hold its pipes open for ever. */
const DRAIN_MS = 500;

/** Ends a process that was started `detached`, and its children. */
export function endGroup(child: Bun.Subprocess): void {
  try {
    process.kill(-child.pid, "SIGKILL");
  } catch {
    // The group is gone already, or this is Windows, which has none.
    child.kill("SIGKILL");
  }
}

/** For output that is passed on by the line, or whose line ends a terminal rewrites: a key may have several. */
export const linesOf = (secrets: string[]): string[] => secrets.flatMap((secret) => secret.split(/[\r\n]+/));

/** Runs a tool to its end, with no input. One that cannot start or runs out of time has failed like any other. */
export async function run(command: string[], options: RunOptions): Promise<Ran> {
  const { env, cwd, signal, timeoutMs, secrets = [], onLine } = options;
  signal.throwIfAborted();
  const tail = createTail(secrets);
  const secretLines = linesOf(secrets);
  let stdout = "";
  let child: Bun.Subprocess<"ignore", "pipe", "pipe">;
  try {
    child = Bun.spawn({ ...commandLine(command, env), env, cwd, stdout: "pipe", stderr: "pipe", detached: true });
  } catch (error) {
    return { ok: false, stdout, output: messageOf(error) };
  }
  const stop = (): void => endGroup(child);
  const timer = setTimeout(() => {
    tail.add(`\nIt was stopped after ${timeoutMs / 1000} s.`);
    stop();
  }, timeoutMs);
  signal.addEventListener("abort", stop);

  async function read(name: "stdout" | "stderr"): Promise<void> {
    let unfinished = "";
    for await (const text of child[name].pipeThrough(new TextDecoderStream())) {
      if (name === "stdout") stdout = (stdout + text).slice(-KEPT_CHARACTERS);
      tail.add(text);
      const lines = (unfinished + text).split(/[\r\n]+/);
      unfinished = lines.pop()?.slice(0, KEPT_CHARACTERS) ?? "";
      for (const line of lines) if (line) onLine?.(maskSecrets(Bun.stripANSI(line), secretLines));
    }
  }

  const drained = Promise.all([read("stdout"), read("stderr")]);
  const ok = (await child.exited) === 0;
  clearTimeout(timer);
  signal.removeEventListener("abort", stop);
  await Promise.race([drained, Bun.sleep(DRAIN_MS)]);
  signal.throwIfAborted();
  return { ok, stdout: Bun.stripANSI(stdout), output: tail.text() };
}

/** Like `run`, but a failure throws, with `what` failed and the end of the output. */
export async function runOrThrow(what: string, command: string[], options: RunOptions): Promise<void> {
  const { ok, output } = await run(command, options);
  if (!ok) throw new ParleyError("UPSTREAM_FAILED", `${what}:\n${output}`);
}
