import type { Services } from "../services.ts";
import type { Route } from "./route.ts";

export function adapterRoutes(_services: Services): Route[] {
  return [];
}
