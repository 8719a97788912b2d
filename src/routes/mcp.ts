import { Hono } from "hono";
import type { Services } from "../services.ts";
import type { Guard } from "./guard.ts";
import type { Transports } from "./mcp/transports.ts";
import type { HttpContext, HttpEnv } from "./route.ts";

/** The MCP endpoints. The SDK is loaded by the first request, since it would double the time to start. */
export function createMcpRoutes(services: Services, guard: Guard, closing: AbortSignal) {
  let loading: Promise<Transports> | undefined;
  let loaded: Transports | undefined;

  const serve = (endpoint: Exclude<keyof Transports, "close">) => async (http: HttpContext) => {
    const admitted = guard(http, "chat");
    loading ??= import("./mcp/transports.ts").then(({ createTransports }) => createTransports(services, closing));
    loaded ??= await loading;
    return loaded[endpoint](http, admitted);
  };

  const app = new Hono<HttpEnv>({ strict: false });
  app.all("/mcp", serve("streamable"));
  app.all("/mcp/sse", serve("either"));
  // Where AgentChatBus serves HTTP+SSE, whatever its docs say.
  app.all("/sse", serve("either"));
  app.post("/mcp/messages", serve("message"));
  return { app, close: async (): Promise<void> => loaded?.close() };
}
