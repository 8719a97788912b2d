import type { Server } from "bun";
import { Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { ParleyError, toParleyError } from "../errors.ts";
import { createSweeper } from "../garbage.ts";
import { LIMITS, tooLarge } from "../limits.ts";
import type { Services } from "../services.ts";
import { adapterRoutes } from "./adapters.ts";
import { agentRoutes } from "./agents.ts";
import { serveConsole } from "./console.ts";
import { decisionRoutes } from "./decisions.ts";
import { eventRoutes } from "./events.ts";
import { folderRoutes } from "./folders.ts";
import { createGuard } from "./guard.ts";
import { historyRoutes } from "./history.ts";
import { importRoutes } from "./imports.ts";
import { createMcpRoutes } from "./mcp.ts";
import { messageRoutes } from "./messages.ts";
import { answer, type HttpEnv, type Route } from "./route.ts";
import { seatRoutes } from "./seats.ts";
import { settingRoutes } from "./settings.ts";
import { sharingRoutes } from "./sharing.ts";
import { createSignIn } from "./sign-in.ts";
import { statusRoutes } from "./status.ts";
import { templateRoutes } from "./templates.ts";
import { threadRoutes } from "./threads.ts";
import { uploadRoutes } from "./uploads.ts";

export interface Http {
  fetch(request: Request, server: Server<undefined>): Response | Promise<Response>;
  signInLink(): string;
  /** Ends the open streams. */
  close(): Promise<void>;
}

function refuseLargeBody(): never {
  throw tooLarge("The request's body", LIMITS.requestBytes, "Send less at a time.");
}

const limitChunked = bodyLimit({ maxSize: LIMITS.requestBytes, onError: refuseLargeBody });

/** Hono's limit opens every body as a stream, which is slow, so it gets only those of unknown length. */
const limitBody: MiddlewareHandler<HttpEnv> = (http, next) => {
  const { headers } = http.req.raw;
  if (headers.has("transfer-encoding")) return limitChunked(http, next);
  return Number(headers.get("content-length")) > LIMITS.requestBytes ? refuseLargeBody() : next();
};

function errorResponse(error: ParleyError): Response {
  const headers = new Headers();
  if (error.extra.retry_after) headers.set("retry-after", String(error.extra.retry_after));
  if (error.status === 401) headers.set("www-authenticate", 'Bearer realm="Parley"');
  return Response.json(error.body, { status: error.status, headers });
}

export function createHttp(services: Services, operatorToken: string): Http {
  const guard = createGuard(services.bus, operatorToken);
  const countRequest = createSweeper();
  const closing = new AbortController();
  const signIn = createSignIn(services, operatorToken);
  const mcp = createMcpRoutes(services, guard, closing.signal);
  const groups: Record<string, Route[]> = {
    Threads: threadRoutes(services),
    Messages: [...messageRoutes(services), ...uploadRoutes(services)],
    Templates: templateRoutes(services),
    Agents: agentRoutes(services),
    Seats: seatRoutes(services),
    Sharing: sharingRoutes(services),
    Folders: folderRoutes(services),
    Decisions: decisionRoutes(services),
    Adapters: adapterRoutes(services),
    Imports: [...importRoutes(services), ...historyRoutes(services)],
    Settings: [...settingRoutes(services), ...signIn.routes],
    Status: [...eventRoutes(services, closing.signal), ...statusRoutes(services, () => groups)],
  };

  const app = new Hono<HttpEnv>({ strict: false });
  app.on(["POST", "PUT", "PATCH", "DELETE"], "*", limitBody);
  app.route("/", mcp.app);
  for (const route of Object.values(groups).flat()) {
    app.on(route.method, route.path, (http) => answer(route, http, guard(http, route.access)));
  }
  serveConsole(app);
  app.notFound(({ req }) =>
    errorResponse(
      new ParleyError("NOT_FOUND", `There is no route ${req.method} ${req.path}. /api/openapi.json lists them.`),
    ),
  );
  app.onError((thrown, { req }) => {
    const error = toParleyError(thrown);
    if (error.cause && !req.raw.signal.aborted) services.log.error(`${req.method} ${req.path} failed`, error.cause);
    return errorResponse(error);
  });

  return {
    fetch(request, server) {
      countRequest();
      return app.fetch(request, server);
    },
    signInLink: signIn.link,
    async close() {
      await mcp.close();
      closing.abort();
    },
  };
}
