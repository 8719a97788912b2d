import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { median, sampled, table } from "./measure.ts";
import type { Parley } from "./servers.ts";

const now = () => performance.timeOrigin + performance.now();

export type BenchSeat = Awaited<ReturnType<typeof seatAgent>>;

/** Seats the streaming agent in a new thread, and follows the events as the console does. */
export async function seatAgent(bus: Parley, workspace: string, more: object = {}) {
  mkdirSync(workspace, { recursive: true });
  const distribution = { command: { cmd: process.execPath, args: [join(import.meta.dir, "agent.ts")] } };
  const { id: adapter } = await bus.json("POST", "/api/adapters", {
    id: `bench-${Bun.hash(workspace).toString(36)}`,
    distribution,
  });
  const { id: thread } = await bus.json("POST", "/api/threads", { topic: "seat", workspace });
  const seat = await bus.json("POST", `/api/threads/${thread}/seats`, { adapter, handle: "agent", ...more });
  const events = (await bus.send("GET", "/events")).body!.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";

  /** One whole turn. `delays` are those of its updates, from the agent to the event stream. */
  async function turn(request = "") {
    const [start, delays] = [now(), [] as number[]];
    await bus.json("POST", `/api/threads/${thread}/messages`, { content: `@agent ${request}` });
    let prompted = 0;
    for (;;) {
      const frames = (text + (await events.read()).value).split("\n\n");
      text = frames.pop()!;
      for (const frame of frames) {
        const { type, payload } = JSON.parse(frame.match(/^data: (.*)/m)?.[1] ?? "{}");
        const written = type === "turn.update" && frame.match(/<([\d.]+)>/)?.[1];
        if (written) delays.push(now() - Number(written));
        if (type === "msg.new" && payload.author === "agent") prompted = Number(payload.content) - start;
        if (type === "turn.ended" && payload.status !== "completed") throw new Error(payload.error);
        if (type === "turn.ended") return { id: payload.id as string, prompted, delays };
      }
    }
  }

  return { adapter, thread, seat, turn, close: () => events.cancel() };
}

export async function seats(buses: Parley[], folder: string): Promise<void> {
  const columns = [];
  for (const bus of buses) {
    const { turn, close } = await seatAgent(bus, join(folder, "workspace"));
    await turn();
    columns.push([await sampled(async () => (await turn()).prompted), median((await turn("stream 100 40 20")).delays)]);
    await close();
  }
  const names = ["A mention to the prompt reaching a running seat", "An agent's update to the console's event stream"];
  table(
    "Seats, median ms",
    ["", ...buses.map(({ name }) => name)],
    names.map((name, row) => [name, ...columns.map((column) => column[row])]),
  );
}
