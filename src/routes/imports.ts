import type { Services } from "../services.ts";
import type { Route } from "./route.ts";

export function importRoutes(_services: Services): Route[] {
  return [];
}
