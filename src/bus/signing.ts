import { eq } from "drizzle-orm";
import { newSecret } from "../ids.ts";
import type { Store } from "../store/open.ts";
import { meta } from "../store/schema/bus.ts";

/** What a reply token says. */
export interface Bookmark {
  /** 0 for a guest or the operator. */
  agentKey: number;
  threadKey: number;
  /** The last message delivered. */
  seq: number;
  /** It came with a refusal, so a post that spends it is not refused again. */
  excused: boolean;
}

export interface ReadBookmark extends Bookmark {
  /** Tells this token from others with the same content. */
  serial: number;
}

const BODY = 12;
const MAC = 6;
const EXCUSED = 0x8000;

export type Signing = ReturnType<typeof createSigning>;

export function sameSecret(given: string, expected: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(expected)];
  return a.length === b.length && crypto.timingSafeEqual(a, b);
}

function signingKey({ db }: Store): string {
  const stored = db.select().from(meta).where(eq(meta.name, "signing_key")).get();
  return (stored ?? db.insert(meta).values({ name: "signing_key", value: newSecret() }).returning().get()).value;
}

/** Tokens are signed, not stored: issuing one writes nothing, and all of them outlive a restart. */
export function createSigning(store: Store) {
  const keyed = new Bun.CryptoHasher("sha256", signingKey(store));
  const mac = (purpose: string, data: string | Uint8Array): Buffer =>
    keyed.copy().update(purpose).update(data).digest();
  let count = Math.floor(Math.random() * EXCUSED);

  return {
    agentToken: (agentId: string): string => mac("agent:", agentId).toString("base64url", 0, 15),

    /** 24 characters: agent (3 bytes), thread (3), seq (4), excused bit and counter (2), signature (6). */
    issue({ agentKey, threadKey, seq, excused }: Bookmark): string {
      count = (count + 1) % EXCUSED;
      const bytes = Buffer.allocUnsafe(BODY + MAC);
      bytes.writeUIntBE(agentKey, 0, 3);
      bytes.writeUIntBE(threadKey, 3, 3);
      bytes.writeUInt32BE(seq, 6);
      bytes.writeUInt16BE(count | (excused ? EXCUSED : 0), 10);
      mac("reply:", bytes.subarray(0, BODY)).copy(bytes, BODY, 0, MAC);
      scramble(bytes);
      return bytes.toString("base64url");
    },

    read(token: string): ReadBookmark | undefined {
      const bytes = Buffer.from(token, "base64url");
      if (bytes.length !== BODY + MAC) return undefined;
      scramble(bytes);
      if (!crypto.timingSafeEqual(mac("reply:", bytes.subarray(0, BODY)).subarray(0, MAC), bytes.subarray(BODY)))
        return undefined;
      return {
        agentKey: bytes.readUIntBE(0, 3),
        threadKey: bytes.readUIntBE(3, 3),
        seq: bytes.readUInt32BE(6),
        excused: (bytes.readUInt16BE(10) & EXCUSED) !== 0,
        serial: bytes.readUIntBE(6, 6),
      };
    },
  };
}

/** Small keys would give long runs of "A", which models miscount when they copy a token. This is its own inverse. */
function scramble(bytes: Buffer): void {
  for (let at = 0; at < BODY; at++)
    bytes[at] = (bytes[at] as number) ^ (bytes[BODY + (at % MAC)] as number) ^ (at * 37);
}
