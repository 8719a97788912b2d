import * as v from "valibot";
import { AdminDecision } from "../bus/administration.ts";
import { CloseThread, CreateThread, EditThread, SetState, ThreadRef, ThreadSettings } from "../bus/lifecycle.ts";
import { AgentLogin } from "../bus/participants.ts";
import { ThreadQuery } from "../bus/thread-list.ts";
import { threadView } from "../bus/threads.ts";
import { described } from "../input.ts";
import type { Services } from "../services.ts";
import { callerAs } from "./caller.ts";
import { chat, operator, type Route } from "./route.ts";
import { streamOf } from "./streams.ts";

const Create = v.object({
  ...CreateThread.entries,
  creator_agent_id: v.optional(described(v.string(), "With its token in X-Agent-Token")),
});
const Sync = v.object({ ...ThreadRef.entries, ...AgentLogin.entries });
const Export = v.object({
  ...ThreadRef.entries,
  embed_images: v.optional(described(v.boolean(), "Instead of linking to the bus")),
});

function download(topic: string): string {
  const name = `${
    topic
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 80)
      .toWellFormed() || "thread"
  }.md`;
  return `attachment; filename="${name.replace(/[^\w.-]/g, "_")}"; filename*=UTF-8''${encodeURIComponent(name)}`;
}

export function threadRoutes({ bus, team }: Services): Route[] {
  const { threads, lifecycle, trash, administration, deliveries } = bus;
  const changed = async (change: ReturnType<typeof lifecycle.setState>) => ({ ok: true, ...threadView(await change) });

  return [
    chat("GET /api/threads", "List threads, newest first, up to 1,000 a page.", ThreadQuery, (query, { caller }) => {
      const page = bus.listThreads(caller, query);
      return { ...page, threads: page.threads.map(threadView) };
    }),
    chat(
      "POST /api/threads",
      "Create a thread. Anyone but the operator gets the open thread of that name, if there is one.",
      Create,
      async (input, call) => {
        const caller = callerAs(bus, call, input.creator_agent_id);
        const { thread, created } = await lifecycle.create(caller, input);
        if (caller.kind === "operator") await team.startTemplate(thread);
        return { ...threadView(thread), created, ...deliveries.at(caller, thread, 0) };
      },
      { status: 201 },
    ),
    chat("GET /api/threads/:thread_id", "Get a thread.", ThreadRef, ({ thread_id }) =>
      threadView(threads.get(thread_id)),
    ),
    operator(
      "PATCH /api/threads/:thread_id",
      "Change a thread's topic, prompt or workspace, or mark it read.",
      EditThread,
      async (input) => threadView(await lifecycle.edit(input)),
    ),
    chat("POST /api/threads/:thread_id/state", "Set a thread's state.", SetState, (input) =>
      changed(lifecycle.setState(input)),
    ),
    chat("POST /api/threads/:thread_id/close", "Close a thread.", CloseThread, (input) =>
      changed(lifecycle.close(input)),
    ),
    chat("POST /api/threads/:thread_id/archive", "Archive a thread.", ThreadRef, (input) =>
      changed(lifecycle.setState({ ...input, state: "archived" })),
    ),
    chat(
      "POST /api/threads/:thread_id/unarchive",
      "Return a thread to the state it was archived from.",
      ThreadRef,
      ({ thread_id }) => changed(lifecycle.unarchive(thread_id)),
    ),
    chat(
      "DELETE /api/threads/:thread_id",
      "Move a thread and its child threads to the trash, for 30 days.",
      ThreadRef,
      async ({ thread_id }) => {
        await trash.put(thread_id);
        return { ok: true, deleted: thread_id };
      },
    ),
    operator("POST /api/threads/:thread_id/restore", "Take a thread out of the trash.", ThreadRef, ({ thread_id }) =>
      changed(trash.restore(thread_id)),
    ),
    operator("POST /api/threads/:thread_id/purge", "Erase a thread that is in the trash.", ThreadRef, ({ thread_id }) =>
      trash.purge(thread_id),
    ),
    chat(
      "POST /api/threads/:thread_id/sync-context",
      "Get a reply token for the end of a thread.",
      Sync,
      (input, call) => {
        const { caller, thread } = deliveries.place(
          callerAs(bus, call, input.agent_id),
          input.token ? input : { thread_id: input.thread_id },
        );
        return deliveries.at(caller, thread, thread.lastSeq);
      },
    ),
    chat(
      "GET /api/threads/:thread_id/export",
      "Download a thread as Markdown.",
      Export,
      ({ thread_id, embed_images }, { caller, http }) => {
        const thread = threads.get(thread_id);
        const markdown = bus.exportMarkdown(caller, thread, embed_images ? undefined : new URL(http.req.url).origin);
        const headers = {
          "content-type": "text/markdown; charset=utf-8",
          "content-disposition": download(thread.topic),
        };
        return new Response(streamOf(markdown), { headers });
      },
    ),
    chat("GET /api/threads/:thread_id/settings", "Get a thread's coordination settings.", ThreadRef, ({ thread_id }) =>
      administration.settings(threads.get(thread_id)),
    ),
    chat(
      "POST /api/threads/:thread_id/settings",
      "Change a thread's coordination settings.",
      ThreadSettings,
      async (input) => administration.settings(await lifecycle.configure(input)),
    ),
    chat("GET /api/threads/:thread_id/admin", "Get a thread's administrator.", ThreadRef, ({ thread_id }) =>
      administration.view(threads.get(thread_id)),
    ),
    operator(
      "POST /api/threads/:thread_id/admin/decision",
      "Switch, keep or prompt a thread's administrator.",
      AdminDecision,
      administration.decide,
    ),
    chat(
      "GET /api/threads/:thread_id/agents",
      "List a thread's participants, with handle and status: past 500, the oldest offline ones are left out.",
      ThreadRef,
      ({ thread_id }) => bus.participants.list(threads.get(thread_id)),
    ),
  ];
}
