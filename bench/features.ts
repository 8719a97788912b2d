import {
  Client,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { connect, join } from "./client.ts";
import { THREADS } from "./history.ts";
import { sampled, table, timed } from "./measure.ts";
import { type Parley, parleyEnv } from "./servers.ts";
import { longestStall } from "./stall.ts";
import { COMMON_WORD, message, RARE_WORD } from "./text.ts";

type Work = () => Promise<unknown>;

async function official(transport: Transport, thread: string, revision?: string) {
  const client = new Client(
    { name: "bench", version: "1" },
    revision ? { versionNegotiation: { mode: { pin: revision } } } : {},
  );
  await client.connect(transport);
  const call = async (name: string, args: any) =>
    JSON.parse(((await client.callTool({ name, arguments: args })).content[0] as any).text);
  return { client, agent: await join({ call }, thread) };
}

async function worksOn(bus: Parley, executable: string, clients: Client[]): Promise<Record<string, Work>> {
  const mcp = await connect(`${bus.url}/mcp`);
  const read = (await join(mcp, THREADS.read)).thread_id;
  const busy = (await join(mcp, THREADS.one)).thread_id;
  const env = parleyEnv(bus.home);
  const get = (path: string) => async () => {
    for await (const _ of (await bus.send("GET", path)).body!);
  };
  const run =
    (...args: string[]) =>
    async () => {
      if (await Bun.spawn([executable, ...args], { env, stdout: "ignore", stderr: "ignore" }).exited)
        throw new Error(`parley ${args[0]} failed`);
    };
  const posting = async (transport: Transport, revision?: string): Promise<Work> => {
    const { client, agent } = await official(transport, THREADS.posting(clients.length), revision);
    clients.push(client);
    return () => agent.post(message());
  };
  const longText = message(1024 * 1024);
  return {
    "MCP 2025, a post": await posting(new StreamableHTTPClientTransport(new URL(`${bus.url}/mcp`))),
    "MCP 2026, a post": await posting(new StreamableHTTPClientTransport(new URL(`${bus.url}/mcp`)), "2026-07-28"),
    "MCP over HTTP+SSE, a post": await posting(new SSEClientTransport(new URL(`${bus.url}/mcp/sse`))),
    "MCP over stdio, a post": await posting(new StdioClientTransport({ command: executable, args: ["stdio"], env })),
    "MCP, `tools/list`": () => mcp.request("tools/list"),
    "MCP, `thread_list`": () => mcp.call("thread_list", {}),
    "MCP, `agent_list`": () => mcp.call("agent_list", {}),
    "MCP, a search for a common word": () => mcp.call("msg_search", { query: COMMON_WORD }),
    "MCP, a transcript resource": () => mcp.request("resources/read", { uri: `chat://threads/${read}/transcript` }),
    "REST, a post": () => bus.json("POST", `/api/threads/${busy}/messages`, { content: message() }),
    "REST, the newest 200 messages": get(`/api/threads/${read}/messages?newest=true`),
    "REST, the urgent messages of a thread": get(`/api/threads/${read}/messages?priority=urgent`),
    "REST, 200 threads by activity": get("/api/threads?order=activity&limit=200"),
    "REST, a search for two common words in a thread": get(
      `/api/search?q=${COMMON_WORD}+${message(400).split(" ")[1]}&thread_id=${read}`,
    ),
    "REST, a search for a two-letter prefix": get("/api/search?q=be*"),
    "REST, metrics": get("/api/metrics"),
    "REST, export of the long thread": get(`/api/threads/${read}/export`),
    "`parley threads`": run("threads"),
    "`parley post`": run("post", busy, "hello"),
    "`parley search`": run("search", RARE_WORD),
    "`parley export` of the long thread": run("export", read),
    "REST, a post of 1 MiB": () => bus.json("POST", `/api/threads/${busy}/messages`, { content: longText }),
  };
}

/** Times each feature through the interfaces that people call, with a small and a large history. */
export async function features(buses: Parley[], executable: string): Promise<void> {
  const rows = new Map<string, number[]>();
  for (const bus of buses) {
    const clients: Client[] = [];
    for (const [name, work] of Object.entries(await worksOn(bus, executable, clients))) {
      const figures = [await sampled(() => timed(work), 300)];
      if (bus === buses.at(-1)) figures.push(await longestStall(bus.url, work));
      rows.set(name, [...(rows.get(name) ?? []), ...figures]);
    }
    await Promise.all(clients.map((client) => client.close()));
  }
  table(
    "Features, ms",
    ["", ...buses.map(({ name }) => name), "Longest delay to others"],
    [...rows].map(([name, figures]) => [name, ...figures]),
  );
}
