import { NewTemplate } from "../bus/templates.ts";
import type { Services } from "../services.ts";
import { ById, chat, NoInput, type Route } from "./route.ts";

export function templateRoutes({ bus: { templates } }: Services): Route[] {
  return [
    chat("GET /api/templates", "List templates.", NoInput, templates.list),
    chat("GET /api/templates/:id", "Get a template.", ById, ({ id }) => templates.get(id)),
    chat(
      "POST /api/templates",
      "Create a template. Only the operator can give it seats.",
      NewTemplate,
      (input, { caller }) => templates.create(caller, input),
      {
        status: 201,
      },
    ),
    chat("DELETE /api/templates/:id", "Delete a custom template.", ById, ({ id }, { caller }) =>
      templates.remove(caller, id),
    ),
  ];
}
