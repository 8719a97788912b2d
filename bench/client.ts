const REVISION = "2025-06-18";

export type Client = Awaited<ReturnType<typeof connect>>;
export type Agent = Awaited<ReturnType<typeof join>>;

/** As little of an MCP client as works, so that the client's own cost hides little of a server's. */
export async function connect(url: string) {
  const headers: Record<string, string> = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  let lastId = 0;

  const send = (message: object, signal?: AbortSignal) =>
    fetch(url, { method: "POST", headers, signal, body: JSON.stringify({ jsonrpc: "2.0", ...message }) });

  async function request(method: string, params: object = {}, signal?: AbortSignal): Promise<any> {
    const response = await send({ id: ++lastId, method, params }, signal);
    const session = method === "initialize" && response.headers.get("mcp-session-id");
    if (session) headers["mcp-session-id"] = session;
    const body = await response.text();
    const { result } = JSON.parse(body.startsWith("{") ? body : (body.match(/^data: ?(\{.*)$/m)?.[1] ?? "{}"));
    if (!result) throw new Error(`${method} got ${response.status}: ${body.slice(0, 300)}`);
    return result;
  }

  await request("initialize", {
    protocolVersion: REVISION,
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  });
  headers["mcp-protocol-version"] = REVISION;
  await (await send({ method: "notifications/initialized" })).text();

  async function call(name: string, args: object, signal?: AbortSignal): Promise<any> {
    const reply = JSON.parse((await request("tools/call", { name, arguments: args }, signal)).content[0].text);
    if (reply.error) throw new Error(`${name}: ${JSON.stringify(reply).slice(0, 300)}`);
    return reply;
  }

  return { request, call };
}

/** An agent that uses AgentChatBus's long arguments, which every server understands. */
export async function join(client: Pick<Client, "call">, thread_name: string) {
  let sync = await client.call("bus_connect", { thread_name, ide: "bench", model: "none" });
  const { thread_id } = sync.thread;
  const { agent_id, token } = sync.agent;
  return {
    client,
    thread_id: thread_id as string,
    seq: (): number => sync.current_seq,
    async post(content: string) {
      const { current_seq: expected_last_seq, reply_token } = sync;
      sync = await client.call("msg_post", { thread_id, author: agent_id, content, expected_last_seq, reply_token });
    },
    async wait(signal?: AbortSignal) {
      const args = {
        thread_id,
        agent_id,
        token,
        after_seq: sync.current_seq,
        timeout_ms: 120_000,
        return_format: "json",
      };
      sync = await client.call("msg_wait", args, signal);
      if (!sync.messages.length) throw new Error("A wait returned nothing");
    },
  };
}
