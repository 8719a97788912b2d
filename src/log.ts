export type LogLevel = "info" | "warn" | "error";

export interface LogLine {
  time: string;
  level: LogLevel;
  text: string;
}

const KEPT_LINES = 1000;
const LINE_LENGTH = 4000;

export type Log = ReturnType<typeof createLog>;

/** Writes each line to `sink` and keeps the newest ones for the console. */
export function createLog(sink: (line: LogLine) => void) {
  const lines: LogLine[] = [];
  const listeners = new Set([sink]);

  const writer = (level: LogLevel) => (message: string, cause?: unknown) => {
    const reason = cause instanceof Error ? (cause.stack ?? cause.message) : cause;
    const whole = reason === undefined ? message : `${message}: ${reason}`;
    // Lines quote agents' output, which must not drive the terminal.
    const text = whole.slice(0, LINE_LENGTH).replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
    const line = { time: new Date().toISOString(), level, text };
    if (lines.push(line) > KEPT_LINES) lines.shift();
    for (const listener of listeners) listener(line);
  };

  return {
    info: writer("info"),
    warn: writer("warn"),
    error: writer("error"),
    recent: (): readonly LogLine[] => lines,
    listen: (listener: (line: LogLine) => void): void => void listeners.add(listener),
  };
}
