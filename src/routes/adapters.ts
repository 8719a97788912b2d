import { NewAdapter } from "../adapters/adapters.ts";
import type { Services } from "../services.ts";
import { ById, NoInput, operator, type Route } from "./route.ts";

export function adapterRoutes({ adapters }: Services): Route[] {
  return [
    operator("GET /api/adapters", "List the adapters, built-in and custom.", NoInput, adapters.list),
    operator("POST /api/adapters", "Add a custom adapter.", NewAdapter, adapters.add, { status: 201 }),
    operator("GET /api/adapters/:id", "Get an adapter.", ById, ({ id }) => adapters.get(id)),
  ];
}
