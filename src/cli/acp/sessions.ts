import type { ListSessionsRequest, ListSessionsResponse } from "@agentclientprotocol/sdk";
import type { AdapterView } from "../../adapters/views.ts";
import type { ThreadPage } from "../../bus/thread-list.ts";
import type { ThreadView } from "../../bus/threads.ts";
import { ParleyError } from "../../errors.ts";
import type { SeatView } from "../../team/views.ts";
import { type Client, withQuery } from "../client.ts";
import { type SeatOptions, seat, startThread, topicOf } from "../follow/seating.ts";

export interface TeamChoice extends SeatOptions {
  agents?: string[];
  template?: string;
}

const UNTITLED = "Editor session";

async function firstAgent(bus: Client): Promise<string> {
  const found = (await bus.get<AdapterView[]>("/api/adapters")).find(
    (each) => each.enabled && each.launchable && !each.remote,
  );
  if (found) return found.id;
  throw new ParleyError("CONFLICT", 'Parley has no agent to work with. Install one with "parley agents install <id>".');
}

/** An editor's sessions, which are threads. */
export function createSessions(team: TeamChoice) {
  const unused = new Set<string>();

  return {
    /** With no team named, the first agent leads, and the person mentions others to bring them in. */
    async create(bus: Client, workspace: string): Promise<string> {
      const { id } = await startThread(bus, { topic: UNTITLED, workspace, template: team.template }, async (thread) => {
        const isSeated = (await bus.get<SeatView[]>(`/api/threads/${thread.id}/seats`)).length > 0;
        if (isSeated && !team.agents && (team.permissions || team.worktree)) {
          const detail = "--permissions and --worktree do not apply to a template's seats. Set them in the template.";
          throw new ParleyError("INVALID_ARGUMENT", detail);
        }
        for (const adapter of team.agents ?? (isSeated ? [] : [await firstAgent(bus)]))
          await seat(bus, thread.id, adapter, team);
      });
      unused.add(id);
      return id;
    },

    async open(bus: Client, id: string): Promise<ThreadView> {
      const path = `/api/threads/${encodeURIComponent(id)}`;
      const thread = await bus.get<ThreadView>(path);
      if (thread.latest_seq > 0) return thread;
      unused.add(thread.id);
      return thread.status === "archived" ? bus.post(`${path}/unarchive`) : thread;
    },

    /** Names a thread after its first prompt. Returns the name if it did. */
    async entitle(bus: Client, thread: ThreadView, prompt: string): Promise<string | undefined> {
      if (thread.topic !== UNTITLED || !prompt.trim()) return undefined;
      return (await bus.patch<ThreadView>(`/api/threads/${thread.id}`, { topic: topicOf(prompt) })).topic;
    },

    async list(bus: Client, { cwd, cursor }: ListSessionsRequest): Promise<ListSessionsResponse> {
      const query = { workspace: cwd ?? undefined, before: cursor ?? undefined, order: "activity", limit: 100 };
      const page = await bus.get<ThreadPage<ThreadView>>(withQuery("/api/threads", query));
      const sessions = page.threads.flatMap(({ id, workspace, parent_id, topic, updated_at }) =>
        workspace && !parent_id ? [{ sessionId: id, cwd: workspace, title: topic, updatedAt: updated_at }] : [],
      );
      return { sessions, nextCursor: page.next_cursor };
    },

    /** Editors open a session whenever their panel shows. Archived, an empty one is out of sight but still loads. */
    async archiveUnused(bus: Client): Promise<void> {
      for (const id of unused) {
        const response = await bus.send(`/api/threads/${id}`);
        if (response.ok && ((await response.json()) as ThreadView).latest_seq === 0)
          await bus.post(`/api/threads/${id}/archive`);
      }
    },
  };
}
