import type { Bus } from "../bus/bus.ts";
import type { Caller } from "../bus/context.ts";
import type { Call } from "./route.ts";

/** The caller of a route, or the agent that it names if the `X-Agent-Token` header proves that name. */
export function callerAs(bus: Bus, { caller, http }: Call, agentId: string | undefined): Caller {
  const token = http.req.header("x-agent-token");
  return token ? bus.identity.identify(caller, { agent_id: agentId, token }).caller : caller;
}
