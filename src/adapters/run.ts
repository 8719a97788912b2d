import { messageOf, ParleyError } from "../errors.ts";
import { commandLine } from "./acp/command-line.ts";
import type { Variables } from "./variables.ts";

export interface RunOptions {
  env: Variables;
  cwd: string;
  signal: AbortSignal;
  timeoutMs: number;
  onLine?(line: string): void;
}

export interface Ran {
  ok: boolean;
  /** The end of stdout. */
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

/** Runs a tool to its end, with no input. One that cannot start or runs out of time has failed like any other. */
export async function run(command: string[], { env, cwd, signal, timeoutMs, onLine }: RunOptions): Promise<Ran> {
  signal.throwIfAborted();
  const ran = { ok: false, stdout: "", output: "" };
  let child: Bun.Subprocess<"ignore", "pipe", "pipe">;
  try {
    child = Bun.spawn({ ...commandLine(command, env), env, cwd, stdout: "pipe", stderr: "pipe", detached: true });
  } catch (error) {
    return { ...ran, output: messageOf(error) };
  }
  const stop = (): void => endGroup(child);
  const timer = setTimeout(() => {
    ran.output += `\nIt was stopped after ${timeoutMs / 1000} s.`;
    stop();
  }, timeoutMs);
  signal.addEventListener("abort", stop);

  async function read(name: "stdout" | "stderr"): Promise<void> {
    for await (const chunk of child[name].pipeThrough(new TextDecoderStream())) {
      const text = Bun.stripANSI(chunk);
      if (name === "stdout") ran.stdout = (ran.stdout + text).slice(-KEPT_CHARACTERS);
      ran.output = (ran.output + text).slice(-KEPT_CHARACTERS);
      const line = text
        .trim()
        .split(/[\r\n]/)
        .at(-1);
      if (line) onLine?.(line.slice(0, 200));
    }
  }

  const drained = Promise.all([read("stdout"), read("stderr")]);
  ran.ok = (await child.exited) === 0;
  clearTimeout(timer);
  signal.removeEventListener("abort", stop);
  await Promise.race([drained, Bun.sleep(DRAIN_MS)]);
  signal.throwIfAborted();
  return ran;
}

/** Like `run`, but a failure throws, with `what` failed and the end of the output. */
export async function runOrThrow(what: string, command: string[], options: RunOptions): Promise<void> {
  const { ok, output } = await run(command, options);
  if (!ok) throw new ParleyError("UPSTREAM_FAILED", `${what}:\n${output.trim().slice(-1500)}`);
}
