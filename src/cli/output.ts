import type { Env } from "../home.ts";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

export type Style = keyof typeof STYLES;
export type Output = ReturnType<typeof createOutput>;

/** Text that Parley did not write, made unable to drive a terminal. Line breaks and tabs stay. */
export function safe(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/gu, "\uFFFD");
}

export const oneLine = (text: string): string => safe(text.replace(/\s+/g, " ").trim());

/** `JSON.stringify` leaves DEL and the C1 controls as they are, and terminals obey those too. */
function toJson(value: unknown): string {
  return JSON.stringify(value).replace(/[\x7F-\x9F]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}

/** Text in a style. Only `print` turns one into escape codes, so no string that is passed in can hold any. */
export interface Styled {
  style: Style;
  text: string;
}

export type Piece = string | Styled;

export const styled = (style: Style, text: string): Styled => ({ style, text });

export function createOutput(env: Env, isJson: () => boolean) {
  function render(pieces: Piece[], stream: NodeJS.WriteStream): string {
    const hasColour = stream.isTTY && !env.NO_COLOR && env.TERM !== "dumb";
    const parts = pieces.map((piece) => {
      if (typeof piece === "string") return safe(piece);
      return hasColour ? `\x1B[${STYLES[piece.style]}m${safe(piece.text)}\x1B[0m` : safe(piece.text);
    });
    return `${parts.join("")}\n`;
  }

  /** One line of the result, on standard output. */
  const print = (...pieces: Piece[]): void => void process.stdout.write(render(pieces, process.stdout));
  /** One line for the person and not for a pipe, on standard error. */
  const note = (...pieces: Piece[]): void => void process.stderr.write(render(pieces, process.stderr));
  const json = (value: unknown): void => void process.stdout.write(`${toJson(value)}\n`);

  return {
    print,
    json,
    note,

    /** Prints `value` under `--json`, and otherwise calls `show`. */
    result(value: unknown, show: () => void): void {
      if (isJson()) json(value);
      else show();
    },

    /** With no rows, `whenEmpty` is said instead. */
    table(headings: string[], rows: Piece[][], whenEmpty?: string): void {
      if (whenEmpty && !rows.length) {
        note(whenEmpty);
        return;
      }
      const cells = [headings.map((heading) => styled("dim", heading)), ...rows].map((row) =>
        row.map((cell) => (typeof cell === "string" ? { text: oneLine(cell) } : { ...cell, text: oneLine(cell.text) })),
      );
      const widths = headings.map((_, at) =>
        cells.reduce((most, row) => Math.max(most, Bun.stringWidth(row[at]?.text ?? "")), 0),
      );
      for (const row of cells) {
        const padded = row.flatMap((cell, at): Piece[] => [
          "style" in cell ? cell : cell.text,
          at < row.length - 1 ? " ".repeat((widths[at] ?? 0) - Bun.stringWidth(cell.text) + 2) : "",
        ]);
        print(...padded);
      }
    },
  };
}

/** A time as the person's clock shows it, such as `2027-01-02 16:05`. */
export function localTime(iso: string): string {
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
