/** Lower case only, since ids name files too, and without look-alikes, since models copy them. */
const ALPHABET = "abcdefghijkmnpqrstuvwxyz23456789";

/** A short id. It starts with a letter, so that no client takes it for a number. */
export function newId(length = 8): string {
  const bytes = crypto.getRandomValues(new Uint8Array(length));
  return Array.from(bytes, (byte, index) => ALPHABET[byte % (index === 0 ? 24 : 32)]).join("");
}

export function newSecret(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("hex");
}

export function iso(time: number): string;
export function iso(time: number | null): string | null;
export function iso(time: number | null): string | null {
  return time === null ? null : new Date(time).toISOString();
}
