import * as v from "valibot";
import type { Thread } from "../../bus/context.ts";
import { CloseThread, SetState, ThreadRef, ThreadSettings } from "../../bus/lifecycle.ts";
import { AgentLogin } from "../../bus/participants.ts";
import { NewTemplate } from "../../bus/templates.ts";
import { ThreadQuery } from "../../bus/thread-list.ts";
import { NewThread, threadView } from "../../bus/threads.ts";
import { ParleyError } from "../../errors.ts";
import { iso } from "../../ids.ts";
import { LIMITS } from "../../limits.ts";
import type { Services } from "../../services.ts";
import { type Tool, tool } from "../tool.ts";

export const threadSummary = ({ id, topic, status, createdAt }: Thread): object => ({
  thread_id: id,
  topic,
  status,
  created_at: iso(createdAt),
});

export function threadTools({ bus }: Services): Tool[] {
  const { threads, lifecycle, identity, administration, templates } = bus;
  const moved = ({ id, status }: Thread): object => ({ ok: true, thread_id: id, status });

  return [
    tool({
      name: "thread_create",
      description: "Create a thread, as its administrator.",
      input: v.object({ ...NewThread.entries, ...AgentLogin.entries }),
      effect: "add",
      async run(input, call) {
        const caller = { kind: "agent", agent: identity.requireAgent(call.caller, input) } as const;
        const { thread, created } = await lifecycle.create(caller, input);
        const sync = bus.deliveries.at(caller, thread, 0);
        return {
          ...threadSummary(thread),
          created,
          system_prompt: thread.systemPrompt,
          template_id: thread.templateId,
          ...sync,
        };
      },
    }),
    tool({
      name: "thread_list",
      description: "List threads, newest first.",
      input: v.pick(ThreadQuery, ["status", "include_archived", "limit", "before"]),
      effect: "read",
      core: ["limit", "before"],
      run(input, { caller }) {
        const page = bus.listThreads(caller, { ...input, limit: Math.min(input.limit || 50, LIMITS.replyMessages) });
        return { ...page, threads: page.threads.map(threadSummary) };
      },
    }),
    tool({
      name: "thread_get",
      description: "Get a thread and who is in it.",
      input: ThreadRef,
      effect: "read",
      run({ thread_id }) {
        const thread = threads.get(thread_id);
        const { id: _, read_seq: _read, deleted_at: _deleted, ...view } = threadView(thread);
        const participants = bus.participants.list(thread, LIMITS.replyMessages);
        return {
          ...view,
          participants: participants.map(({ agent_id, handle, status }) => ({ agent_id, handle, status })),
        };
      },
    }),
    tool({
      name: "thread_delete",
      description: "Move a thread to the trash. Needs confirm: true.",
      input: v.object({ ...ThreadRef.entries, confirm: v.boolean() }),
      effect: "destroy",
      async run({ thread_id, confirm }) {
        if (!confirm)
          throw new ParleyError("INVALID_ARGUMENT", "Nothing was deleted. Pass confirm: true to delete the thread.", {
            field: "confirm",
          });
        await bus.trash.put(thread_id);
        return { ok: true, deleted: thread_id };
      },
    }),
    tool({
      name: "thread_settings_get",
      description: "Get a thread's coordination settings.",
      input: ThreadRef,
      effect: "read",
      run: ({ thread_id }) => administration.settings(threads.get(thread_id)),
    }),
    tool({
      name: "thread_settings_update",
      description: "Set when an all-waiting thread's administrator is prompted or replaced (30 s or more).",
      input: ThreadSettings,
      effect: "set",
      unlisted: ["auto_coordinator_enabled"],
      run: async (input) => ({ ok: true, ...administration.settings(await lifecycle.configure(input)) }),
    }),
    tool({
      name: "thread_set_state",
      description: "Set a thread's state.",
      input: SetState,
      effect: "set",
      run: async (input) => moved(await lifecycle.setState(input)),
    }),
    tool({
      name: "thread_close",
      description: "Close a thread to new posts.",
      input: CloseThread,
      effect: "destroy",
      run: async (input) => moved(await lifecycle.close(input)),
    }),
    tool({
      name: "close_meeting",
      description: "Close a thread, as its administrator.",
      input: v.object({ ...CloseThread.entries, ...AgentLogin.entries }),
      effect: "destroy",
      core: ["thread_id", "summary", "agent_id", "token"],
      run: async (input, { caller }) => moved(await lifecycle.close(input, identity.requireAgent(caller, input).id)),
    }),
    tool({
      name: "thread_archive",
      description: "Close a thread and hide it from lists.",
      input: ThreadRef,
      effect: "destroy",
      run: async (input) => moved(await lifecycle.setState({ ...input, state: "archived" })),
    }),
    tool({
      name: "thread_wait_state_get",
      description: "See who is in msg_wait.",
      input: ThreadRef,
      effect: "read",
      run: ({ thread_id }) => bus.participants.waitState(threads.get(thread_id)),
    }),
    tool({
      name: "template_list",
      description: "List thread templates.",
      input: v.object({}),
      effect: "read",
      run: () =>
        templates.list().map(({ id, name, description, is_builtin, created_at }) => ({
          id,
          name,
          description,
          is_builtin,
          created_at,
        })),
    }),
    tool({
      name: "template_get",
      description: "Get a template.",
      input: v.object({ template_id: v.string() }),
      effect: "read",
      run: ({ template_id }) => templates.get(template_id),
    }),
    tool({
      name: "template_create",
      description: "Create a template.",
      input: NewTemplate,
      effect: "add",
      unlisted: ["seats"],
      run: (input, { caller }) => templates.create(caller, input),
    }),
  ];
}
