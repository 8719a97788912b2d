import type { Flags } from "../../src/settings.ts";
import { startBus, type TestBus } from "../support/bus.ts";
import { until } from "../support/rest.ts";
import { type Behaviour, scriptedAgent } from "../support/scripted-agent.ts";
import { inThread } from "../support/team.ts";

export async function addAgent(bus: Pick<TestBus, "operator">, name: string, behaviour: Behaviour = {}) {
  const agent = scriptedAgent({ name, ...behaviour });
  await bus.operator.post("/api/adapters", agent.adapter);
  return agent;
}

/** A bus that knows the scripted agents alice and bob. */
export async function startPair(flags: Flags = {}, env: Record<string, string> = {}) {
  const bus = await startBus(flags, env);
  return { bus, alice: await addAgent(bus, "alice"), bob: await addAgent(bus, "bob") };
}

export const atRest = ({ operator }: Pick<TestBus, "operator">, thread: string) => inThread(operator, thread).settled();

/** Posts as the operator, waits for the team, and returns the text of its last answer. */
export async function say(bus: Pick<TestBus, "operator">, thread: string, content: string): Promise<string> {
  return (await inThread(bus.operator, thread).say(content)).at(-1)!.replace(/^\S+ /, "");
}

export const firstDecision = ({ operator }: Pick<TestBus, "operator">) =>
  until(async () => (await operator.get("/api/decisions"))[0]);
