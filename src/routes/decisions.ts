import * as v from "valibot";
import { Answer, decisionView } from "../bus/decisions.ts";
import { ParleyError } from "../errors.ts";
import type { Services } from "../services.ts";
import { ById, operator, type Route } from "./route.ts";

export function decisionRoutes({ bus: { decisions, threads } }: Services): Route[] {
  return [
    operator(
      "GET /api/decisions",
      "List the open decisions, oldest first.",
      v.object({ thread_id: v.optional(v.string()) }),
      ({ thread_id }) => decisions.list(thread_id ? threads.get(thread_id) : undefined).map(decisionView),
    ),
    operator("GET /api/decisions/:id", "Get a decision, open or not.", ById, ({ id }) => {
      const found = decisions.find(id);
      if (!found) throw new ParleyError("NOT_FOUND", `No decision has the id ${id}.`);
      return decisionView(found);
    }),
    operator("POST /api/decisions/:id", "Answer a decision.", Answer, decisions.answer),
  ];
}
