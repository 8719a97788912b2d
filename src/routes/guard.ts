import type { Bus } from "../bus/bus.ts";
import { GUEST, OPERATOR } from "../bus/context.ts";
import { sameSecret } from "../bus/signing.ts";
import { ParleyError } from "../errors.ts";
import type { Access, Admitted, HttpContext } from "./route.ts";

const LOOPBACK_HOST = /^(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;
const LOOPBACK_ADDRESS = /^(?:(?:::ffff:)?127\.|::1$)/;
const FORWARDING_HEADERS = [
  "forwarded",
  "x-forwarded-for",
  "x-forwarded-host",
  "x-forwarded-proto",
  "x-real-ip",
  "via",
];

/** A proxy on this machine, or a page whose name was rebound to it, also connects from loopback. */
function isLocal({ req: { raw }, env: server }: HttpContext): boolean {
  return (
    LOOPBACK_HOST.test(raw.headers.get("host") ?? "") &&
    !FORWARDING_HEADERS.some((name) => raw.headers.has(name)) &&
    LOOPBACK_ADDRESS.test(server.requestIP(raw)?.address ?? "")
  );
}

/** Whether a browser sends this for a page other than the console. Another port on localhost is another site. */
function isForeign(headers: Headers): boolean {
  const origin = headers.get("origin");
  if (origin === null)
    return /-site$/.test(headers.get("sec-fetch-site") ?? "") && headers.get("sec-fetch-dest") !== "document";
  const from = /^https?:/.test(origin) ? URL.parse(origin)?.host : undefined;
  const host = headers.get("host")?.toLowerCase() ?? "";
  if (from === host || from === headers.get("x-forwarded-host")) return false;
  const [fromLoopback, toLoopback] = [from?.match(LOOPBACK_HOST), host.match(LOOPBACK_HOST)];
  return !(fromLoopback && toLoopback && fromLoopback[1] === toLoopback[1]);
}

const unauthorized = (detail: string): ParleyError => new ParleyError("AUTHENTICATION_REQUIRED", detail);

export type Guard = (http: HttpContext, access: Access) => Admitted;

/** Applies the access rules, and says who is calling. */
export function createGuard(bus: Bus, operatorToken: string): Guard {
  const revocations = new Map<string, AbortController>();
  bus.events.on("token.revoked", ({ id }) => {
    revocations.get(id)?.abort();
    revocations.delete(id);
  });

  function byBearer(bearer: string, request: Request): Admitted {
    const signal = (): AbortSignal => request.signal;
    if (sameSecret(bearer, operatorToken)) return { caller: OPERATOR, signal };
    const agent = bus.identity.byBearer(bearer);
    // An agent's own token is given out freely on this machine, so it must not open the bus to another one.
    if (agent?.kind === "seat") return { caller: { kind: "agent", agent }, signal };
    const id = bus.chatTokens.idOf(bearer);
    if (!id) throw unauthorized('This bearer token is not valid here. "parley token" makes one.');
    const revocation = revocations.get(id) ?? new AbortController();
    revocations.set(id, revocation);
    return { caller: GUEST, signal: () => AbortSignal.any([request.signal, revocation.signal]) };
  }

  return (http, access) => {
    const request = http.req.raw;
    if (isForeign(request.headers)) throw new ParleyError("FORBIDDEN", "Requests from other web pages are refused.");
    const bearer = access === "open" ? undefined : request.headers.get("authorization")?.match(/^Bearer +(.+)$/i)?.[1];
    const admitted = bearer ? byBearer(bearer, request) : { caller: GUEST, signal: () => request.signal };
    const isSeat = admitted.caller.kind === "agent";
    if (access === "operator" && admitted.caller.kind !== "operator") {
      throw unauthorized(
        'This needs the operator\'s token: send the file "token" in Parley\'s home as a bearer, or sign in with "parley open".',
      );
    }
    if (access === "chat" && (isSeat ? !isFromThisMachine(http) : !bearer && !isLocal(http))) {
      throw unauthorized(
        'A request from another machine, or through a proxy, needs a bearer token. "parley token" makes one.',
      );
    }
    return admitted;
  };
}

/** A seat's program reaches a bus that listens on one outside address from that same address. */
function isFromThisMachine(http: HttpContext): boolean {
  return isLocal(http) || http.env.requestIP(http.req.raw)?.address === http.env.hostname;
}
