// An ACP agent that does nothing but stream. "stream <count> <characters>" in a prompt asks for that many thoughts;
// each of them, and its answer, starts with the time at which it was written.
const now = () => performance.timeOrigin + performance.now();
const out = Bun.stdout.writer();

async function send(message: object): Promise<void> {
  out.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  await out.flush();
}

const update = (sessionUpdate: string, text: string) =>
  send({
    method: "session/update",
    params: { sessionId: "bench", update: { sessionUpdate, content: { type: "text", text } } },
  });

for await (const line of console) {
  if (!line) continue;
  const arrived = now();
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") await send({ id, result: { protocolVersion: 1, agentCapabilities: {} } });
  if (method === "session/new") await send({ id, result: { sessionId: "bench" } });
  if (method !== "session/prompt") continue;
  const [, count = 0, characters = 0, pause = 0] =
    JSON.stringify(params.prompt)
      .match(/stream (\d+) (\d+) ?(\d*)/)
      ?.map(Number) ?? [];
  for (let sent = 0; sent < count; sent++) {
    if (pause) await Bun.sleep(pause);
    await update("agent_thought_chunk", `<${now()}>`.padEnd(characters, " word"));
  }
  await update("agent_message_chunk", String(arrived));
  await send({ id, result: { stopReason: "end_turn" } });
}
