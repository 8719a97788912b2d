import * as v from "valibot";
import { AgentQuery, NewAgent } from "../bus/agents.ts";
import { AgentLogin, Typing, UpdateAgent } from "../bus/participants.ts";
import type { Services } from "../services.ts";
import { type Call, chat, type Route } from "./route.ts";

const AgentRef = v.object({ agent_id: v.string() });

export function agentRoutes({ bus: { agents, participants, identity } }: Services): Route[] {
  const withHeader = <Input extends { token?: string }>(input: Input, { http }: Call): Input => ({
    ...input,
    token: input.token ?? http.req.header("x-agent-token"),
  });
  const update = async (input: v.InferOutput<typeof UpdateAgent>, call: Call) => ({
    ok: true,
    ...(await participants.update(call.caller, withHeader(input, call))),
  });

  return [
    chat("GET /api/agents", "List agents, those online first: 1,000 at most.", AgentQuery, ({ limit }) =>
      agents.list(limit),
    ),
    chat("POST /api/agents/register", "Register an agent, and get its token.", NewAgent, (input, { caller }) =>
      participants.register(caller, input),
    ),
    chat(
      "POST /api/agents/heartbeat",
      "Keep an agent online.",
      AgentLogin,
      (input, call) => void identity.requireAgent(call.caller, withHeader(input, call)),
    ),
    chat("POST /api/agents/resume", "Bring an agent back online.", AgentLogin, update),
    chat("POST /api/agents/unregister", "Take an agent out of its threads.", AgentLogin, (input, call) =>
      participants.unregister(call.caller, withHeader(input, call)),
    ),
    chat("GET /api/agents/:agent_id", "Get an agent.", AgentRef, ({ agent_id }) => agents.view(agents.get(agent_id))),
    chat("PUT /api/agents/:agent_id", "Change an agent's profile, with its token.", UpdateAgent, update),
    chat(
      "POST /api/agents/:agent_id/kick",
      "End an agent's waits and show it as offline.",
      AgentRef,
      ({ agent_id }) => ({
        ok: true,
        agent_id,
        waits_interrupted: participants.kick(agent_id),
      }),
    ),
    chat("POST /api/threads/:thread_id/typing", "Show or hide that an agent is typing.", Typing, participants.typing),
  ];
}
