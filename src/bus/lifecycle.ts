import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import type { Env } from "../home.ts";
import { described, text, whole } from "../input.ts";
import { THREAD_STATES } from "../store/schema/bus.ts";
import type { Caller, Context, Thread } from "./context.ts";
import type { Members } from "./members.ts";
import type { SecretFilter } from "./secrets.ts";
import { SystemPrompt } from "./templates.ts";
import { isOpen, NewThread, type ThreadState, type Threads, Topic, topicColumns } from "./threads.ts";
import { resolveWorkspace } from "./workspace.ts";

export const ThreadRef = v.object({ thread_id: v.string() });

export const CreateThread = v.object({
  ...NewThread.entries,
  workspace: v.optional(described(v.string(), "Folder that its seats work in; for the operator")),
});

export const SetState = v.object({ ...ThreadRef.entries, state: v.picklist(THREAD_STATES) });
export const CloseThread = v.object({ ...ThreadRef.entries, summary: v.optional(text(32_000)) });

export const EditThread = v.object({
  ...ThreadRef.entries,
  topic: v.optional(Topic),
  system_prompt: v.nullish(SystemPrompt),
  workspace: v.nullish(v.string()),
  read_seq: v.optional(described(whole(), "Marks the thread as read up to here")),
});

export const ThreadSettings = v.object({
  ...ThreadRef.entries,
  auto_administrator_enabled: v.optional(v.boolean()),
  auto_coordinator_enabled: v.optional(described(v.boolean(), "Another name for auto_administrator_enabled")),
  timeout_seconds: v.optional(whole(30)),
  switch_timeout_seconds: v.optional(whole(30)),
});

export type Lifecycle = ReturnType<typeof createLifecycle>;

/** Creating threads and changing their state and settings. */
export function createLifecycle(
  { store }: Context,
  threads: Threads,
  members: Members,
  secrets: SecretFilter,
  env: Env,
) {
  function move(thread: Thread, status: ThreadState, summary?: string): Thread {
    if (status === thread.status) return threads.update(thread, { summary });
    const reopens = status !== "closed" && status !== "archived";
    const closedAt = reopens ? null : status === "closed" ? (thread.closedAt ?? Date.now()) : thread.closedAt;
    const changes = { status, summary, closedAt, archivedFrom: status === "archived" ? thread.status : null };
    // A reopened thread gets a full idle period before it can be closed again.
    const activity = reopens && !isOpen(thread) && { updatedAt: Date.now() };
    const moved = threads.update(thread, { ...changes, ...activity }, "thread.state");
    if (status === "closed") threads.announce("thread.closed", moved);
    return moved;
  }

  const change = (id: string, work: (thread: Thread) => Thread): Promise<Thread> =>
    store.write(() => work(threads.get(id)));

  return {
    /** Inside a write. */
    move,

    /** The operator always gets a new thread. Anyone else gets the open one of that name, if there is one. */
    create: (
      caller: Caller,
      input: v.InferOutput<typeof CreateThread>,
    ): Promise<{ thread: Thread; created: boolean }> =>
      store.write(() => {
        if (input.workspace && caller.kind !== "operator") {
          throw new ParleyError("AUTHENTICATION_REQUIRED", "Choosing a workspace needs the operator's token.");
        }
        const existing = caller.kind === "operator" ? undefined : threads.findByName(input.topic);
        const agent = caller.kind === "agent" ? caller.agent : undefined;
        const workspace = input.workspace ? resolveWorkspace(input.workspace, env) : undefined;
        const thread = existing ?? threads.insert(input, { workspace, adminId: agent?.id });
        if (agent) members.join(thread, agent);
        return { thread, created: !existing };
      }),

    setState: ({ thread_id, state }: v.InferOutput<typeof SetState>): Promise<Thread> =>
      change(thread_id, (thread) => move(thread, state)),

    unarchive: (id: string): Promise<Thread> =>
      change(id, (thread) => (thread.status === "archived" ? move(thread, thread.archivedFrom ?? "discuss") : thread)),

    /** With `adminId`, only if that agent is the thread's administrator. */
    close: ({ thread_id, summary }: v.InferOutput<typeof CloseThread>, adminId?: string): Promise<Thread> =>
      change(thread_id, (thread) => {
        if (adminId && adminId !== thread.adminId) {
          throw new ParleyError(
            "FORBIDDEN",
            "Only the thread's administrator can close the meeting. Ask them with msg_post.",
          );
        }
        secrets.refuse(summary);
        return move(thread, "closed", summary);
      }),

    /** For the operator. */
    edit: ({
      thread_id,
      topic,
      system_prompt,
      workspace,
      read_seq,
    }: v.InferOutput<typeof EditThread>): Promise<Thread> =>
      change(thread_id, (thread) => {
        secrets.refuse(topic, system_prompt);
        return threads.update(thread, {
          ...(topic !== undefined && topicColumns(topic)),
          systemPrompt: system_prompt,
          workspace: workspace ? resolveWorkspace(workspace, env) : workspace === undefined ? undefined : null,
          readSeq: read_seq === undefined ? undefined : Math.min(read_seq, thread.lastSeq),
        });
      }),

    configure: (input: v.InferOutput<typeof ThreadSettings>): Promise<Thread> =>
      change(input.thread_id, (thread) =>
        threads.update(thread, {
          coordinated: input.auto_administrator_enabled ?? input.auto_coordinator_enabled,
          timeoutSeconds: input.timeout_seconds,
          switchTimeoutSeconds: input.switch_timeout_seconds,
        }),
      ),
  };
}
