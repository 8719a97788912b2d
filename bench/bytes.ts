import { connect } from "./client.ts";
import type { Server } from "./servers.ts";

const size = (value: unknown): number => Buffer.byteLength(typeof value === "string" ? value : JSON.stringify(value));
const textOf = ({ content }: { content: { text: string }[] }): string => content.map(({ text }) => text).join("");

export const BYTE_ROWS = [
  "`tools/list`",
  "`tools/list` with `?tools=core`",
  "`bus_connect` to an empty thread",
  "Arguments and replies, beyond the text, to post one message and have it read",
];

/** What a model has to read and write, each call in the shortest form that the server's own schema allows. */
export async function bytesOf({ url }: Server): Promise<(number | undefined)[]> {
  const { request } = await connect(`${url}/mcp`);
  const call = (name: string, args: object) => request("tools/call", { name, arguments: args });
  const listed = await request("tools/list");
  const core = size(await (await connect(`${url}/mcp?tools=core`)).request("tools/list"));

  const joining = { thread_name: `bytes ${Date.now()}`, ide: "Cursor", model: "Claude" };
  const first = textOf(await call("bus_connect", joining));
  const second = textOf(await call("bus_connect", joining));
  const required = (tool: string, joined: string, more: object = {}): object => {
    const { agent, thread, current_seq, reply_token } = JSON.parse(joined);
    const known = {
      thread_id: thread.thread_id,
      author: agent.agent_id,
      expected_last_seq: current_seq,
      after_seq: current_seq,
    };
    const { required = [], properties } = listed.tools.find(({ name }: { name: string }) => name === tool).inputSchema;
    return {
      ...Object.fromEntries(Object.entries(known).filter(([name]) => required.includes(name))),
      ...(properties.reply_token && { reply_token }),
      ...more,
    };
  };
  const [post, wait] = [required("msg_post", first, { content: "x" }), required("msg_wait", second)];
  const exchange =
    size(post) +
    size(textOf(await call("msg_post", post))) +
    size(wait) +
    size(textOf(await call("msg_wait", wait))) -
    2;
  return [size(listed), core === size(listed) ? undefined : core, size(first), exchange];
}
