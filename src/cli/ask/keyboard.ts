import { openSync } from "node:fs";
import { createInterface } from "node:readline";
import { isatty, ReadStream } from "node:tty";

/** Long enough to read what was typed before the question showed, which must not answer it. */
const TYPED_AHEAD_MS = 100;
/** Time to report an error before the process is ended. */
const REPORT_MS = 100;

export type Keyboard = NonNullable<ReturnType<typeof findKeyboard>>;

/** The terminal, even when standard input is a pipe, as long as the person can see the questions. */
export function findKeyboard() {
  if (!isatty(2) || (!isatty(0) && process.platform === "win32")) return undefined;
  let input: ReadStream | undefined;
  let hasEnded = false;

  return {
    /** Nothing if the input has ended or `signal` fires. */
    async readLine(prompt: string, signal: AbortSignal): Promise<string | undefined> {
      if (hasEnded || signal.aborted) return undefined;
      input ??= isatty(0) ? process.stdin : new ReadStream(openSync("/dev/tty", "r"));
      // The terminal itself edits the line, and turns Ctrl-C into a signal.
      const lines = createInterface({ input, terminal: false, signal });
      const { promise, resolve } = Promise.withResolvers<string | undefined>();
      lines.once("close", () => resolve(undefined));
      await Bun.sleep(TYPED_AHEAD_MS);
      lines.once("line", resolve);
      process.stderr.write(prompt);
      const line = await promise;
      lines.close();
      if (line === undefined) process.stderr.write("\n");
      hasEnded = line === undefined && !signal.aborted;
      return line?.trim();
    },

    /** A read of /dev/tty cannot be cancelled, and would keep the process until the next line is typed. */
    release(): void {
      if (input) setTimeout(() => process.stdout.write("", () => process.exit()), REPORT_MS).unref();
    },
  };
}
