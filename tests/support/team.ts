import type { Flags } from "../../src/settings.ts";
import { scratch, startBus } from "./bus.ts";
import { type Rest, until } from "./rest.ts";
import { type Behaviour, scriptedAgent } from "./scripted-agent.ts";

/** What a test does in one thread, as the operator. It works with any bus: in this process, or an executable. */
export function inThread(operator: Rest, thread: string) {
  const path = `/api/threads/${thread}`;
  const messages = (): Promise<any[]> => operator.get(`${path}/messages?after_seq=0&limit=1000`);
  const turns = (): Promise<any[]> => operator.get(`${path}/turns`);
  const decisions = (): Promise<any[]> => operator.get(`/api/decisions?thread_id=${thread}`);
  const post = (content: string, more: object = {}) => operator.post(`${path}/messages`, { content, ...more });
  /** Resolves when no seat is working in the thread or its tasks. */
  const settled = () => until(async () => !(await operator.get(`${path}/activity`)).busy);

  /** Adds a scripted agent as an adapter. */
  async function adapter(name: string, behaviour: Behaviour = {}, more: object = {}) {
    const agent = scriptedAgent({ name, ...behaviour });
    await operator.post("/api/adapters", { ...agent.adapter, ...more });
    return agent;
  }

  return {
    thread,
    path,
    messages,
    turns,
    decisions,
    post,
    settled,
    adapter,

    /** Adds a scripted agent and seats it. `body` goes to `POST …/seats`. */
    async seat(name: string, behaviour: Behaviour = {}, body: object = {}) {
      const agent = await adapter(name, behaviour);
      const { id } = await operator.post(`${path}/seats`, { adapter: name, ...body });
      return { ...agent, id: id as string, view: () => operator.get(`/api/seats/${id}`) };
    },

    /** Posts, waits for the work that follows, and returns what it added as "author: text". */
    async say(content: string, more: object = {}): Promise<string[]> {
      const { seq } = await post(content, more);
      await settled();
      return (await messages()).filter((each) => each.seq > seq).map((each) => `${each.author}: ${each.content}`);
    },

    /** Waits for an open decision. */
    decision: (kind?: string) => until(async () => (await decisions()).find((each) => !kind || each.kind === kind)),
    decide: ({ id }: { id: string }, option: string, values?: object) =>
      operator.post(`/api/decisions/${id}`, { option, values }),
  };
}

export type TestTeam = Awaited<ReturnType<typeof startTeam>>;

/** A bus with one thread that has an empty workspace. `body` goes to `POST /api/threads`. */
export async function startTeam(flags: Flags = {}, body: object = {}) {
  const bus = await startBus(flags);
  const workspace = scratch();
  return {
    bus,
    workspace,
    operator: bus.operator,
    ...inThread(bus.operator, await bus.thread({ workspace, ...body })),
  };
}
