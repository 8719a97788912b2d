import { appendFileSync, closeSync, existsSync, fstatSync, mkdirSync, openSync, readSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Entry } from "./card.ts";
import type { TurnPlace } from "./session-types.ts";

export interface TranscriptHeader {
  v: 1;
  kind: "header";
  agent: string;
  session_id: string;
  cwd: string;
  started_at_ms: number;
  continues_from?: string;
}

export interface TranscriptOptions {
  /** The folder of all transcripts. */
  root: string;
  header: Omit<TranscriptHeader, "v" | "kind" | "started_at_ms"> & { started_at_ms?: number };
  /** The file of a session that goes on. A new session gets a file of its own, even if its id was used before. */
  file?: string;
  warn?(message: string, cause?: unknown): void;
}

const FLUSH_MS = 100;
const FLUSH_LENGTH = 256 * 1024;
const PLAIN_NAME = /^(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w.-]{0,127}(?<!\.)$/i;

/** An id as a file name on any system: itself if it is plain, else a part of it and its hash. */
export function safeName(id: string): string {
  if (PLAIN_NAME.test(id)) return id;
  return `${id.replace(/\W+/g, "_").slice(0, 40)}-${Bun.SHA256.hash(id, "hex").slice(0, 16)}`;
}

export function transcriptFile(adapterId: string, sessionId: string, copy = 1): string {
  return `${safeName(adapterId)}/${safeName(sessionId)}${copy > 1 ? `~${copy}` : ""}.jsonl`;
}

/** A file's size, and whether a crash left its last line unfinished. */
function inspect(path: string): { size: number; isTorn: boolean } {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const descriptor = openSync(path, "a+", 0o600);
  try {
    const { size } = fstatSync(descriptor);
    const last = Buffer.from("\n");
    if (size) readSync(descriptor, last, 0, 1, size - 1);
    return { size, isTorn: last.toString() !== "\n" };
  } finally {
    closeSync(descriptor);
  }
}

export type Transcript = ReturnType<typeof createTranscript>;

/** Appends to one session's transcript. No file exists before the first turn, and no fault of it fails a turn. */
export function createTranscript({ root, header, file: given, warn }: TranscriptOptions) {
  let file = given;
  let path: string | undefined;
  let pending = "";
  let timer: Timer | undefined;

  function unusedFile(): string {
    for (let copy = 1; ; copy++) {
      const name = transcriptFile(header.agent, header.session_id, copy);
      if (!existsSync(join(root, name))) return name;
    }
  }

  function giveUp(error: unknown): null {
    path = undefined;
    warn?.(`The rest of this turn of ${header.agent} is not in its transcript`, error);
    return null;
  }

  function flush(): void {
    clearTimeout(timer);
    timer = undefined;
    try {
      if (path && pending) appendFileSync(path, pending);
    } catch (error) {
      giveUp(error);
    }
    pending = "";
  }

  function add({ k, p }: Entry, time = Date.now()): void {
    if (!path) return;
    pending += `${JSON.stringify({ t: time, k, p })}\n`;
    if (k !== "update" || pending.length > FLUSH_LENGTH) flush();
    else timer ??= setTimeout(flush, FLUSH_MS);
  }

  function beginTurn(prompt: unknown, time = Date.now()): TurnPlace | null {
    flush();
    try {
      file ??= unusedFile();
      path = join(root, file);
      const { size, isTorn } = inspect(path);
      const first: TranscriptHeader = { v: 1, kind: "header", ...header, started_at_ms: header.started_at_ms ?? time };
      pending = size ? (isTorn ? "\n" : "") : `${JSON.stringify(first)}\n`;
      const place = { file, offset: size + Buffer.byteLength(pending) };
      add({ k: "prompt", p: prompt }, time);
      return path ? place : null;
    } catch (error) {
      return giveUp(error);
    }
  }

  return { beginTurn, add, flush };
}
