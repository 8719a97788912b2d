import { Hono } from "hono";
import type { Services } from "../services.ts";
import type { Guard } from "./guard.ts";
import type { HttpEnv } from "./route.ts";

export function createMcpRoutes(_services: Services, _guard: Guard, _closing: AbortSignal) {
  return { app: new Hono<HttpEnv>(), async close(): Promise<void> {} };
}
