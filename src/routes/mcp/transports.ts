import { createMcpHandler, InMemoryServerEventBus, isLegacyRequest } from "@modelcontextprotocol/server";
import { isRecord } from "../../input.ts";
import { LIMITS } from "../../limits.ts";
import { watchResources } from "../../mcp/resources.ts";
import { createServer } from "../../mcp/server.ts";
import { createSwitchboard } from "../../mcp/switchboard.ts";
import type { Connection } from "../../mcp/tool.ts";
import { createToolbox } from "../../mcp/toolbox.ts";
import type { Services } from "../../services.ts";
import type { Admitted, HttpContext } from "../route.ts";
import { createSse } from "./sse.ts";
import { createStreamable } from "./streamable.ts";
import { connectionOf, readJson } from "./wire.ts";

type Endpoint = (http: HttpContext, admitted: Admitted) => Response | Promise<Response>;

export interface Transports {
  /** Streamable HTTP, of any revision. */
  streamable: Endpoint;
  /** HTTP+SSE or Streamable HTTP, whichever the client speaks. */
  either: Endpoint;
  /** The POST side of HTTP+SSE. */
  message: Endpoint;
  close(): Promise<void>;
}

const TOOL_SETTINGS = ["delegation", "feedback", "ask", "lookup"];

const paramsOf = (body: unknown): Record<string, unknown> =>
  isRecord(body) && isRecord(body.params) ? body.params : {};

export async function createTransports(services: Services, closing: AbortSignal): Promise<Transports> {
  const { bus, config, settings } = services;
  const toolbox = createToolbox(services);
  const switchboard = await createSwitchboard(services, toolbox);
  const sse = createSse(switchboard, closing);
  const serve2025 = createStreamable(switchboard, closing);

  // The stateless revision of 2026 is all the SDK's. It sends no headers before a result unless told to stream.
  const notifications = new InMemoryServerEventBus();
  const handler = (responseMode: "auto" | "sse") =>
    createMcpHandler(
      ({ authInfo }) => createServer(services, toolbox, () => authInfo?.extra?.connection as Connection),
      {
        legacy: "reject",
        responseMode,
        bus: notifications,
      },
    );
  const [brief, long] = [handler("auto"), handler("sse")];

  function serve2026(http: HttpContext, { caller, signal }: Admitted, parsedBody: unknown): Promise<Response> {
    const { name, arguments: args } = paramsOf(parsedBody);
    const waits = isRecord(args) && (name === "msg_wait" || args.wait);
    const isLong = waits && Number(args.timeout_ms ?? config.waitTimeout * 1000) > LIMITS.toolCallMs;
    const authInfo = { token: "", clientId: "", scopes: [], extra: { connection: connectionOf(http, caller) } };
    http.env.timeout(http.req.raw, 0);
    const { url, method, headers } = http.req.raw;
    // The SDK watches the request's own signal, which does not fire when a token is revoked.
    const request = headers.has("authorization")
      ? new Request(url, { method, headers, signal: signal() })
      : http.req.raw;
    return (isLong ? long : brief).fetch(request, { parsedBody, authInfo });
  }

  function toolsChanged(): void {
    switchboard.toolsChanged();
    brief.notify.toolsChanged();
  }

  settings.onChange((names) => names.some((name) => TOOL_SETTINGS.includes(name)) && toolsChanged());
  // The delegation tool lists the adapters.
  bus.events.on("adapter.changed", () => config.delegation && toolsChanged());
  watchResources(services, (uris) => {
    switchboard.resourcesChanged(uris);
    for (const uri of uris) brief.notify.resourceUpdated(uri);
  });

  const streamable: Endpoint = async (http, admitted) => {
    const request = http.req.raw;
    const body = request.method === "POST" ? await readJson(request) : undefined;
    if (body instanceof Response) return body;
    // Only 2025 has sessions, so their requests skip the SDK's slower look at the body.
    const hasSession =
      request.headers.has("mcp-session-id") && (request.headers.get("mcp-protocol-version") ?? "") < "2026";
    if (hasSession || body === undefined || (await isLegacyRequest(request, body)))
      return serve2025(http, admitted, body);
    return serve2026(http, admitted, body);
  };

  return {
    streamable,
    either(http, admitted) {
      const opensSse = http.req.raw.method === "GET" && !http.req.header("mcp-session-id");
      return opensSse ? sse.open(http, admitted) : streamable(http, admitted);
    },
    message(http, admitted) {
      const session = http.req.query("sessionId") ?? http.req.query("session_id");
      return session ? sse.receive(http, admitted, session) : streamable(http, admitted);
    },
    async close() {
      // Waits have just been answered: their replies go out first.
      await new Promise(setImmediate);
      await Promise.all([brief.close(), long.close()]);
    },
  };
}
