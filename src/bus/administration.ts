import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { iso } from "../ids.ts";
import { described } from "../input.ts";
import { type Agents, nameOf } from "./agents.ts";
import type { Context, Thread } from "./context.ts";
import type { Decisions } from "./decisions.ts";
import type { Members, Participant } from "./members.ts";
import { type Messages, SYSTEM } from "./messages.ts";
import { requireOpen, type Threads } from "./threads.ts";

export const AdminDecision = v.object({
  thread_id: v.string(),
  action: v.picklist(["switch", "keep", "takeover", "cancel"]),
  candidate_admin_id: v.optional(v.string()),
  source_message_id: v.optional(described(v.string(), "The id of the decision that this answers")),
});

export interface AdminView {
  admin_id: string | null;
  admin_name: string | null;
  admin_emoji: string | null;
  admin_type: Thread["adminType"];
  assigned_at: string | null;
}

interface Parts {
  agents: Agents;
  threads: Threads;
  members: Members;
  messages: Messages;
  decisions: Decisions;
}

const SWITCH = "admin_switch";

export type Administration = ReturnType<typeof createAdministration>;

/** A thread's administrator: who it is, prompting it, and replacing it. */
export function createAdministration({ store }: Context, { agents, threads, members, messages, decisions }: Parts) {
  function view(thread: Thread): AdminView {
    const admin = thread.adminId ? agents.find(thread.adminId) : undefined;
    const admin_name = admin ? (members.find(thread, admin)?.handle ?? nameOf(admin)) : null;
    return {
      admin_id: thread.adminId,
      admin_name,
      admin_emoji: admin?.emoji ?? null,
      admin_type: thread.adminType,
      assigned_at: iso(thread.adminSince),
    };
  }

  function participant(thread: Thread, agentId: string | null | undefined): Participant {
    const found = members.list(thread).find(({ agent }) => agent.id === agentId);
    if (!found) throw new ParleyError("NOT_FOUND", "That agent is not in this thread.");
    return found;
  }

  function tell(thread: Thread, { agent, handle }: Participant, news: string): void {
    const content = `@${handle} ${news} Give someone the next step, do it yourself, or close the meeting if the work is done.`;
    const metadata = { handoff_target: agent.id, ui_type: "admin_coordination_takeover_instruction" };
    messages.append(thread, { ...SYSTEM, content, priority: "system", metadata });
  }

  /** Inside a write. */
  function nudge(thread: Thread, admin: Participant): void {
    tell(threads.update(thread, { nudged: true }), admin, "everyone is waiting, and you are the administrator.");
  }

  function appoint(thread: Thread, next: Participant): void {
    const changes = {
      adminId: next.agent.id,
      adminType: "auto_assigned",
      adminSince: Date.now(),
      nudged: true,
    } as const;
    tell(threads.update(thread, changes), next, "you are now the administrator.");
  }

  decisions.onAnswer(({ kind, detail }, { option }, thread) => {
    if (kind === SWITCH && option === "switch") appoint(thread, participant(thread, String(detail.candidate_admin_id)));
  });

  const proposals = (thread: Thread) => decisions.list(thread).filter(({ decision }) => decision.kind === SWITCH);

  return {
    view,
    nudge,

    /** A thread's coordination settings, in AgentChatBus's fields. */
    settings(thread: Thread) {
      const admin = view(thread);
      const as = <Value>(type: Thread["adminType"], value: Value): Value | null =>
        thread.adminType === type ? value : null;
      return {
        thread_id: thread.id,
        auto_administrator_enabled: thread.coordinated,
        auto_coordinator_enabled: thread.coordinated,
        timeout_seconds: thread.timeoutSeconds,
        switch_timeout_seconds: thread.switchTimeoutSeconds,
        last_activity_time: iso(thread.updatedAt),
        auto_assigned_admin_id: as("auto_assigned", admin.admin_id),
        auto_assigned_admin_name: as("auto_assigned", admin.admin_name),
        admin_assignment_time: as("auto_assigned", admin.assigned_at),
        creator_admin_id: as("creator", admin.admin_id),
        creator_admin_name: as("creator", admin.admin_name),
        creator_assignment_time: as("creator", admin.assigned_at),
      };
    },

    /** Inside a write. Asks the operator to replace an administrator that has gone with one of those who wait. */
    proposeSwitch(thread: Thread, waiting: Participant[]): void {
      threads.update(thread, { nudged: true });
      const [candidate] = waiting.toSorted((a, b) => a.handle.localeCompare(b.handle));
      if (!candidate || proposals(thread).length) return;
      const current = view(thread).admin_name;
      decisions.open(thread, {
        kind: SWITCH,
        title: `Everyone is waiting, and the administrator @${current} is offline`,
        detail: { current_admin_id: thread.adminId, candidate_admin_id: candidate.agent.id },
        options: [
          { id: "switch", label: `Make @${candidate.handle} the administrator` },
          { id: "keep", label: `Keep @${current}`, kind: "reject" },
        ],
      });
    },

    /** AgentChatBus's way for the operator to answer. It also works with no decision open. */
    decide: ({ thread_id, action, candidate_admin_id, source_message_id }: v.InferOutput<typeof AdminDecision>) =>
      store.write(() => {
        const thread = threads.get(thread_id);
        requireOpen(thread);
        const source = source_message_id ? decisions.find(source_message_id) : undefined;
        if (source_message_id && (source?.thread.id !== thread.id || source.decision.kind !== SWITCH)) {
          throw new ParleyError("NOT_FOUND", "source_message_id is not a decision about this thread's administrator.");
        }
        const already_decided = source !== undefined && source.decision.status !== "open";
        if (!already_decided) {
          if (action === "switch" && !candidate_admin_id) {
            throw new ParleyError("INVALID_ARGUMENT", "candidate_admin_id is required", {
              field: "candidate_admin_id",
            });
          }
          if (action === "switch") appoint(thread, participant(thread, candidate_admin_id));
          if (action === "takeover") nudge(thread, participant(thread, thread.adminId));
          for (const { decision } of proposals(thread)) decisions.withdraw(decision.id);
        }
        const { admin_id, admin_name } = view(threads.get(thread_id));
        return {
          ok: true,
          thread_id,
          action,
          already_decided,
          source_message_id,
          new_admin_id: admin_id,
          new_admin_name: admin_name,
        };
      }),
  };
}
