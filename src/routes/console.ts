import { join } from "node:path";
import type { Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import type { ConsoleFiles } from "./console-bundle.ts";
import type { HttpContext, HttpEnv } from "./route.ts";

/** The console's own addresses. Each serves the same page, whose router does the rest. */
const PAGES = ["/", "/threads/*", "/new", "/needs-you", "/search", "/settings/*", "/log", "/trash"];

const PAGE_POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; base-uri 'none'; form-action 'none'";
/** A worker takes its policy from its own script. */
const ASSET_POLICY = "default-src 'none'; script-src 'self'";

let bundled: Promise<ConsoleFiles> | undefined;

async function gzipped(name: string): Promise<Uint8Array<ArrayBuffer> | undefined> {
  if (Bun.isStandaloneExecutable) {
    const file = Bun.file(join(import.meta.dir, "console", `${name}.gz`));
    return (await file.exists()) ? file.bytes() : undefined;
  }
  bundled ??= import("./console-bundle.ts").then(({ bundleConsole }) => bundleConsole());
  const bytes = (await bundled).get(name);
  return bytes && Bun.gzipSync(bytes);
}

async function send(http: HttpContext, name: string, headers: Record<string, string>): Promise<Response> {
  const bytes = await gzipped(name);
  if (!bytes) return http.notFound();
  const takesGzip = /\bgzip\b/.test(http.req.header("accept-encoding") ?? "");
  return new Response(takesGzip ? bytes : Bun.gunzipSync(bytes), {
    headers: {
      "content-type": getMimeType(name) ?? "application/octet-stream",
      ...(takesGzip && { "content-encoding": "gzip" }),
      vary: "accept-encoding",
      "x-content-type-options": "nosniff",
      "referrer-policy": "no-referrer",
      "cache-control": "no-cache",
      ...headers,
    },
  });
}

export function serveConsole(app: Hono<HttpEnv>): void {
  app.on("GET", PAGES, (http) => {
    // An editor frames the page with ?embed. A framed console never uses the stored sign-in, so a foreign page gains nothing.
    const framing = http.req.query("embed") ? "" : "; frame-ancestors 'none'";
    return send(http, "index.html", { "content-security-policy": PAGE_POLICY + framing });
  });
  app.get("/assets/:name{[\\w.-]+\\.(?:js|css|svg)}", (http) =>
    send(http, http.req.param("name"), {
      "cache-control": "public, max-age=31536000, immutable",
      "content-security-policy": ASSET_POLICY,
    }),
  );
}
