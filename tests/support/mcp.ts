import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport as OldSse } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport as OldStreamable } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { cleanUp } from "./cleanup.ts";

const info = { name: "test", version: "1" };

/** The official clients, on each transport and revision. */
const CLIENTS = {
  "2.x": (url: string, init: object) => [
    new Client(info),
    new StreamableHTTPClientTransport(new URL(url.replace("PATH", "mcp")), init),
  ],
  "2.x on 2026": (url: string, init: object) => [
    new Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    new StreamableHTTPClientTransport(new URL(url.replace("PATH", "mcp")), init),
  ],
  "2.x over SSE": (url: string, init: object) => [
    new Client(info),
    new SSEClientTransport(new URL(url.replace("PATH", "mcp/sse")), init),
  ],
  "1.x": (url: string, init: object) => [
    new OldClient(info),
    new OldStreamable(new URL(url.replace("PATH", "mcp")), init),
  ],
  "1.x at /mcp/sse": (url: string, init: object) => [
    new OldClient(info),
    new OldStreamable(new URL(url.replace("PATH", "mcp/sse")), init),
  ],
  "1.x over SSE": (url: string, init: object) => [
    new OldClient(info),
    new OldSse(new URL(url.replace("PATH", "mcp/sse")), init),
  ],
};

export type ClientKind = keyof typeof CLIENTS;
export const CLIENT_KINDS = Object.keys(CLIENTS) as ClientKind[];

interface Options {
  kind?: ClientKind;
  query?: string;
  bearer?: string;
}

export type Mcp = Awaited<ReturnType<typeof connectMcp>>;

/** An official MCP client, connected until the test ends. */
export async function connectMcp(url: string, { kind = "2.x", query = "", bearer }: Options = {}) {
  const init = { requestInit: { headers: bearer ? { authorization: `Bearer ${bearer}` } : {} } };
  const [client, transport]: any[] = CLIENTS[kind](`${url}/PATH${query}`, init);
  await client.connect(transport);
  cleanUp(() => client.close());

  const call = (name: string, args: object = {}, options?: object): Promise<{ content: any[]; isError?: boolean }> =>
    client.callTool({ name, arguments: args }, ...(kind.startsWith("1.x") ? [undefined, options] : [options]));
  /** Calls a tool and parses its first block, which is also where an error is. */
  const json = async (name: string, args: object = {}, options?: object) =>
    JSON.parse((await call(name, args, options)).content[0].text);

  /** Joins as a new agent, which keeps its newest reply token. Pass `thread_id` or `thread_name`. */
  async function join(args: object) {
    const joined = await json("bus_connect", args);
    if (joined.error) throw new Error(joined.detail);
    const tracked = async (name: string, more: object) => {
      const reply = await json(name, { reply_token: agent.reply_token, ...more });
      agent.reply_token = reply.reply_token ?? agent.reply_token;
      return reply;
    };
    const agent = {
      joined,
      id: joined.agent.agent_id as string,
      handle: joined.agent.handle as string,
      thread_id: joined.thread.thread_id as string,
      login: { agent_id: joined.agent.agent_id, token: joined.agent.token },
      reply_token: joined.reply_token as string,
      post: (content: string, more: object = {}) => tracked("msg_post", { content, ...more }),
      /** Posts, and again if the first try missed something. */
      async say(content: string, more: object = {}) {
        const reply = await agent.post(content, more);
        return reply.error === "SeqMismatchError" ? agent.post(content, more) : reply;
      },
      wait: (more: object = {}) => tracked("msg_wait", { return_format: "json", ...more }),
    };
    return agent;
  }

  return { client, transport, call, json, join };
}

export const contents = (messages: { content: string }[]): string[] => messages.map(({ content }) => content);
