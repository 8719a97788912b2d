import { type Agent, connect, join } from "./client.ts";
import { POSTERS, RARE_MESSAGES, THREADS } from "./history.ts";
import { sampled, timed, until } from "./measure.ts";
import { memoryOf, type Server } from "./servers.ts";
import { message, RARE_WORD, withRareWord } from "./text.ts";

const agentIn = async ({ url }: Server, thread: string): Promise<Agent> => join(await connect(`${url}/mcp`), thread);

async function agentsIn(server: Server, count: number, thread: (agent: number) => string): Promise<Agent[]> {
  const agents = [];
  while (agents.length < count) agents.push(await agentIn(server, thread(agents.length)));
  return agents;
}

const parked = ({ client, thread_id }: Agent, count: number) =>
  until(async () => (await client.call("thread_wait_state_get", { thread_id })).count >= count, `${count} waiters`);

/** Gives a server that starts empty the thread that is read. */
export async function fillByPosting(server: Server): Promise<void> {
  const agent = await agentIn(server, THREADS.read);
  while (agent.seq() < 200) await agent.post(agent.seq() % (200 / RARE_MESSAGES) ? message() : withRareWord());
}

/** Each returns the function that takes one figure, so that all servers can take turns. */
export type Measure = (server: Server) => Promise<() => Promise<number>>;

export const postsASecond: Measure = async (server) => {
  const agents = await agentsIn(server, POSTERS, THREADS.posting);
  const texts = Array.from({ length: 5000 }, () => message());
  return async () => {
    let posts = 0;
    const end = performance.now() + 2000;
    const ms = await timed(() =>
      Promise.all(
        agents.map(async (agent) => {
          while (performance.now() < end) await agent.post(texts[posts++ % texts.length]!);
        }),
      ),
    );
    // Parley indexes in batches. A search waits for the last of them, so that work is counted too.
    const indexing = await timed(() => agents[0]!.client.call("msg_search", { query: RARE_WORD }));
    return (posts / (ms + indexing)) * 1000;
  };
};

/** From sending a post until the last waiter has it. */
export const postToWaiters =
  (count: number): Measure =>
  async (server) => {
    const [poster, ...waiters] = (await agentsIn(server, count + 1, () =>
      count > 1 ? THREADS.many : THREADS.one,
    )) as [Agent];
    return () =>
      sampled(
        async () => {
          const woken = Promise.all(waiters.map((waiter: Agent) => waiter.wait()));
          await parked(poster, count);
          const text = message();
          const start = performance.now();
          const posted = poster.post(text);
          await woken;
          const ms = performance.now() - start;
          await posted;
          return ms;
        },
        1000,
        1,
      );
  };

const reading =
  (name: string, args: (agent: Agent) => object, found: (reply: any) => unknown[]): Measure =>
  async (server) => {
    const agent = await agentIn(server, THREADS.read);
    const once = async () => {
      if (!found(await agent.client.call(name, args(agent))).length)
        throw new Error(`${name} found nothing on ${server.name}`);
    };
    return () => sampled(() => timed(once), 300);
  };

export const joining = reading(
  "bus_connect",
  () => ({ thread_name: THREADS.read, ide: "bench", model: "none" }),
  ({ messages }) => messages,
);
export const paging = reading(
  "msg_list",
  ({ thread_id, seq }) => ({
    thread_id,
    after_seq: Math.floor(Math.random() * Math.max(1, seq() - 100)),
    limit: 100,
    return_format: "json",
  }),
  (messages) => messages,
);
export const searching = reading(
  "msg_search",
  () => ({ query: RARE_WORD }),
  ({ results }) => results,
);

/** Memory while 1,000 agents wait in 20 threads. */
export async function memoryWithWaiters(server: Server): Promise<number | undefined> {
  const agents = await agentsIn(server, 1000, (agent) => `idle ${agent % 20}`);
  const hangUp = new AbortController();
  const waits = Promise.allSettled(agents.map((agent) => agent.wait(hangUp.signal)));
  for (const agent of agents.slice(0, 20)) await parked(agent, 50);
  const memory = await memoryOf(server);
  hangUp.abort();
  await waits;
  return memory;
}
