import type { TestBus } from "../support/bus.ts";
import { type Checkout, checkoutAt, repository } from "./repository.ts";
import { startPair } from "./seats.ts";

/** A seat with a worktree, in a new thread on `workspace`. */
export async function seatInWorktree(bus: TestBus, workspace: string, more: object = {}) {
  const thread = await bus.thread({ workspace, topic: "Mend the parser" });
  const seat = await bus.operator.post(`/api/threads/${thread}/seats`, { adapter: "alice", worktree: true, ...more });
  const [view] = await bus.operator.get(`/api/worktrees?thread_id=${thread}`);
  const route = `/api/worktrees/${view.id}`;
  return {
    thread,
    seat,
    view,
    route,
    work: checkoutAt(view.path),
    changes: (query = "") => bus.operator.get(`${route}/changes${query}`),
    merge: () => bus.operator.send("POST", `${route}/merge`),
  };
}

export async function startWorktree(repo: Checkout = repository(), env: Record<string, string> = {}) {
  const team = await startPair({}, env);
  return { ...team, repo, ...(await seatInWorktree(team.bus, repo.path)) };
}
