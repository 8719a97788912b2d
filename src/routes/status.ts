import type { LogLine } from "../log.ts";
import type { Services } from "../services.ts";
import { VERSION } from "../version.ts";
import { chat, NoInput, open, operator, type Route } from "./route.ts";

export interface StatusView {
  version: string;
  /** Who the caller's token makes it. */
  caller: "operator" | "agent" | "guest";
  /** For the operator only. */
  home?: string;
  pid?: number;
}

declare module "../bus/events.ts" {
  interface EventMap {
    "log.line": LogLine;
  }
}

export function statusRoutes({ bus, log, home }: Services, groups: () => Record<string, Route[]>): Route[] {
  log.listen((line) => bus.events.emit("log.line", line, { operatorOnly: true }));
  return [
    open("GET /health", "Say that the bus is up.", NoInput, () => ({
      status: "ok",
      service: "Parley",
      version: VERSION,
    })),
    chat(
      "GET /api/status",
      "Say which version this is and who is calling.",
      NoInput,
      (_, { caller }): StatusView => ({
        version: VERSION,
        caller: caller.kind,
        ...(caller.kind === "operator" && { home: home.root, pid: process.pid }),
      }),
    ),
    chat("GET /api/metrics", "Count threads, messages and agents.", NoInput, bus.metrics),
    operator("GET /api/log", "Get the last 1,000 lines of the bus's log.", NoInput, log.recent),
    chat("GET /api/openapi.json", "Describe this API in OpenAPI 3.1.", NoInput, async () =>
      (await import("./openapi.ts")).openApi(groups()),
    ),
  ];
}
