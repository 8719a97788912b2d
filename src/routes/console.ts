import type { Hono } from "hono";
import type { HttpEnv } from "./route.ts";

export function serveConsole(_app: Hono<HttpEnv>): void {}
