import { ParleyError } from "./errors.ts";

const KiB = 1024;
const MiB = 1024 * KiB;

export const LIMITS = {
  messageBytes: MiB,
  attachmentBytes: 20 * MiB,
  attachmentsPerMessage: 20,
  requestBytes: 32 * MiB,
  jsonStructureBytes: MiB,
  metadataBytes: 64 * KiB,
  metadataDepth: 32,
  replyMessages: 100,
  replyBytes: 48 * KiB,
  acpLineBytes: 64 * MiB,
  waitMs: 3_600_000,
  /** Several clients cut a tool call at 60 s. */
  toolCallMs: 50_000,
} as const;

export function formatBytes(bytes: number): string {
  if (bytes >= MiB) return `${Number((bytes / MiB).toFixed(1))} MiB`;
  return bytes >= KiB ? `${Number((bytes / KiB).toFixed(1))} KiB` : `${bytes} bytes`;
}

export function tooLarge(what: string, limit: number, advice: string): ParleyError {
  return new ParleyError("TOO_LARGE", `${what} is over the limit of ${formatBytes(limit)}. ${advice}`, { limit });
}

/** The longest start of `text` that fits in `bytes` of UTF-8 without splitting a character. */
export function cutToBytes(text: string, bytes: number): string {
  if (text.length * 3 <= bytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, bytes))).read);
}
