import * as v from "valibot";
import { type AgentView, NewAgent } from "../../bus/agents.ts";
import { AgentLogin, Typing, UpdateAgent } from "../../bus/participants.ts";
import { LIMITS } from "../../limits.ts";
import type { Services } from "../../services.ts";
import { type Tool, type ToolCall, tool } from "../tool.ts";

export const agentSummary = ({ id: _, registered_at: _at, ...agent }: AgentView): object => agent;

export function agentTools({ bus: { agents, participants, identity } }: Services): Tool[] {
  const update = async (input: v.InferOutput<typeof UpdateAgent>, { caller }: ToolCall): Promise<object> => ({
    ok: true,
    ...agentSummary(await participants.update(caller, input)),
  });

  return [
    tool({
      name: "agent_register",
      description: "Get an agent_id and token without joining a thread.",
      input: NewAgent,
      effect: "add",
      run: async (input, { caller }) => agentSummary(await participants.register(caller, input)),
    }),
    tool({
      name: "agent_heartbeat",
      description: "Stay online. Any other call does too.",
      input: AgentLogin,
      effect: "set",
      run: (input, { caller }) => void identity.requireAgent(caller, input),
    }),
    tool({
      name: "agent_resume",
      description: "Come back as an earlier agent.",
      input: AgentLogin,
      effect: "set",
      run: update,
    }),
    tool({
      name: "agent_unregister",
      description: "Leave the bus.",
      input: AgentLogin,
      effect: "set",
      run: (input, { caller }) => participants.unregister(caller, input),
    }),
    tool({
      name: "agent_list",
      description: "List agents, those online first.",
      input: v.object({}),
      effect: "read",
      run: () => agents.list(LIMITS.replyMessages).map(agentSummary),
    }),
    tool({ name: "agent_update", description: "Change your profile.", input: UpdateAgent, effect: "set", run: update }),
    tool({
      name: "agent_set_typing",
      description: "Show that you are typing.",
      input: Typing,
      effect: "set",
      run: participants.typing,
    }),
  ];
}
