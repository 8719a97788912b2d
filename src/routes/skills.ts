import * as v from "valibot";
import { NewPack } from "../adapters/skills/library.ts";
import { CellInput } from "../adapters/skills/matrix.ts";
import type { Services } from "../services.ts";
import { NoInput, operator, type Route } from "./route.ts";

const ByPack = v.object({ pack: v.string() });

export function skillRoutes({ adapters: { skills, matrix } }: Services): Route[] {
  return [
    operator("GET /api/skills", "List the packs of skills.", NoInput, skills.list),
    operator("POST /api/skills", "Add a pack from a folder or a git URL.", NewPack, skills.add, { status: 201 }),
    operator("GET /api/skills/:pack", "Get a pack's matrix of skills and agents.", ByPack, ({ pack }) =>
      matrix.get(pack),
    ),
    operator("POST /api/skills/:pack/update", "Copy a pack from its source again.", ByPack, ({ pack }) =>
      skills.update(pack),
    ),
    operator("DELETE /api/skills/:pack", "Remove a pack and its links.", ByPack, ({ pack }) => skills.remove(pack)),
    operator("PUT /api/skills/:pack/:skill/:adapter", "Link a skill into an agent's folder.", CellInput, matrix.link),
    operator("DELETE /api/skills/:pack/:skill/:adapter", "Remove that link.", CellInput, matrix.unlink),
  ];
}
