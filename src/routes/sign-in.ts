import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { newSecret } from "../ids.ts";
import type { Services } from "../services.ts";
import { NoInput, open, operator, type Route } from "./route.ts";

const LIFETIME_MS = 10 * 60_000;

/** A link's code is in its fragment, so no server's log has it, and it works once, so no browser's history matters. */
export function createSignIn({ url }: Services, operatorToken: string): { link(): string; routes: Route[] } {
  const expiries = new Map<string, number>();

  function newLink(): { url: string; code: string } {
    for (const [code, expiry] of expiries) if (expiry < Date.now()) expiries.delete(code);
    const code = newSecret().slice(0, 32);
    expiries.set(code, Date.now() + LIFETIME_MS);
    return { url: `${url()}/#sign-in=${code}`, code };
  }

  function redeem({ code }: { code: string }): { token: string } {
    const expiry = expiries.get(code) ?? 0;
    expiries.delete(code);
    if (expiry >= Date.now()) return { token: operatorToken };
    throw new ParleyError(
      "AUTHENTICATION_REQUIRED",
      'This link has been used or has expired. Run "parley open" for a new one.',
    );
  }

  return {
    link: () => newLink().url,
    routes: [
      operator(
        "POST /api/sign-in/links",
        "Make a link that signs one browser in, within 10 minutes.",
        NoInput,
        newLink,
        { status: 201 },
      ),
      open(
        "POST /api/sign-in",
        "Exchange a link's code for the operator's token.",
        v.object({ code: v.string() }),
        redeem,
      ),
    ],
  };
}
