import * as v from "valibot";
import { described } from "../input.ts";
import type { Services } from "../services.ts";
import { ById, NoInput, operator, type Route } from "./route.ts";

const InThread = v.object({ thread_id: v.optional(v.string()) });
const FilePath = v.pipe(
  v.string(),
  v.regex(/^(?!\/|(.*\/)?\.\.(\/|$))[^\0]*$/s, "must be a path inside the repository"),
);
const OneFile = v.object({ ...ById.entries, path: v.optional(described(FilePath, "Only this file")) });

export function sharingRoutes({ bus, team: { worktrees, claims, webhook } }: Services): Route[] {
  const threadOf = (id: string | undefined) => (id ? bus.threads.get(id) : undefined);

  return [
    operator(
      "GET /api/worktrees",
      "List the worktrees of a thread and its child threads, newest first. Without a thread, all that are open.",
      InThread,
      ({ thread_id }) => worktrees.list(threadOf(thread_id)),
    ),
    operator("GET /api/worktrees/:id", "Get a worktree.", ById, ({ id }) => worktrees.get(id)),
    operator(
      "GET /api/worktrees/:id/changes",
      "Get a worktree's diff against its base: up to 1,000 files and 1 MiB of patches.",
      OneFile,
      ({ id, path }) => worktrees.changes(id, path),
    ),
    operator(
      "POST /api/worktrees/:id/merge",
      "Merge a worktree into its base and remove it. A conflict changes nothing, and the error lists `conflicts`.",
      ById,
      ({ id }) => worktrees.merge(id),
    ),
    operator("POST /api/worktrees/:id/hand-back", "Ask a worktree's agent to resolve its conflicts.", ById, ({ id }) =>
      worktrees.handBack(id),
    ),
    operator("POST /api/worktrees/:id/discard", "Delete a worktree, its branch and its work.", ById, ({ id }) =>
      worktrees.discard(id),
    ),
    operator(
      "GET /api/claims",
      "List the claims in force: all, or those in a thread or its workspace.",
      InThread,
      ({ thread_id }) => claims.list(threadOf(thread_id)),
    ),
    operator("DELETE /api/claims/:id", "Release a claim.", ById, ({ id }) => claims.remove(id)),
    operator("POST /api/webhook/test", "Send a test notification to the webhook.", NoInput, webhook.test),
  ];
}
