import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { startBus } from "../support/bus.ts";
import { connectMcp } from "../support/mcp.ts";
import { PNG } from "../support/samples.ts";

const MiB = 1024 * 1024;
const nested = (levels: number): object => (levels > 1 ? { a: nested(levels - 1) } : {});

test("numbers, flags and JSON sent as strings are understood, and null means not given", async () => {
  const bus = await startBus();
  const mcp = await connectMcp(bus.url);
  const ann = await mcp.join({
    thread_name: 2027,
    capabilities: '["review"]',
    skills: '[{"id":"s"}]',
    after_seq: "",
    template: null,
  });
  await ann.post("one", {
    expected_last_seq: "0",
    metadata: '{"stop_reason":"Complete","constructor":1}',
    mentions: '["x"]',
    priority: "URGENT",
  });
  await ann.post("two", { reply_to_msg_id: 1 });
  const listed = await mcp.json("msg_list", {
    thread_id: ann.thread_id,
    after_seq: "0",
    limit: "1",
    include_system_prompt: "false",
    return_format: "json",
  });
  expect(listed).toMatchObject([
    { priority: "urgent", metadata: { stop_reason: "complete", mentions: ["x"], constructor: 1 } },
  ]);
  expect(await bus.guest.get(`/api/agents/${ann.id}`)).toMatchObject({
    capabilities: ["review"],
    skills: [{ id: "s" }],
  });
  expect((await bus.guest.get(`/api/messages/2?thread_id=${ann.thread_id}`)).reply_to_msg_id).toBe(
    `${ann.thread_id}.1`,
  );
});

test.each(
  [
    [{ metadata: "{broken" }, "metadata"],
    [{ metadata: [1] }, "metadata"],
    [{ metadata: { stop_reason: "tired" } }, "convergence"],
    [{ expected_last_seq: "soon" }, "expected_last_seq"],
    [{ priority: "high" }, "urgent"],
    [{ content: " \n" }, "blank"],
    [{ content: undefined }, "content is required"],
    [{ reply_to_msg_id: "9" }, "No message"],
    [{ content: "é".repeat(MiB / 2 + 1) }, "1 MiB"],
    [{ metadata: { text: "x".repeat(64 * 1024) } }, "64 KiB"],
    [{ metadata: nested(33) }, "32 levels"],
    [{ metadata: { attachments: [{ type: "image", data: "not base64!" }] } }, "base64"],
    [{ metadata: { attachments: [{ type: "image", data: btoa("<svg/>") }] } }, "not a PNG"],
    [{ metadata: { attachments: [{ url: "/static/uploads/../token" }] } }, "Nothing is stored"],
    [{ metadata: { attachments: [{ data: PNG }, { data: Buffer.alloc(20 * MiB + 1).toBase64() }] } }, "20 MiB"],
    [{ content: "x".repeat(33 * MiB) }, "32 MiB"],
  ].map(([body, named]) => ({ body, named })),
)("a bad post is told about $named, and stores nothing", async ({ body, named }) => {
  const bus = await startBus();
  const id = await bus.thread();
  const reply = await bus.guest.send("POST", `/api/threads/${id}/messages`, { content: "x", ...(body as object) });
  expect(reply.body.detail).toContain(named);
  expect([
    Math.floor(reply.status / 100),
    (await bus.guest.get(`/api/threads/${id}`)).latest_seq,
    existsSync(bus.home.uploads),
  ]).toEqual([4, 0, false]);
});

test("input at each limit is stored whole", async () => {
  const bus = await startBus();
  const path = `/api/threads/${await bus.thread()}/messages`;
  const body = { content: `\0${"é".repeat(MiB / 2 - 1)}x`, metadata: nested(32) };
  await bus.guest.post(path, body);
  expect((await bus.guest.get(path))[0]).toMatchObject(body);
});

test("no route answers 500 to a missing, broken or mistyped body", async () => {
  const bus = await startBus();
  const { paths } = await bus.guest.get("/api/openapi.json");
  for (const [path, methods] of Object.entries<object>(paths)) {
    for (const method of Object.keys(methods).filter((each) => each !== "get")) {
      const url = bus.url + path.replace("{thread_id}", await bus.thread()).replace(/\{\w+\}/g, "none");
      for (const body of [undefined, "{", "[]", "null", '{"topic":{},"content":[],"id":7,"state":"lost"}']) {
        const { status } = await fetch(url, {
          method: method.toUpperCase(),
          body,
          headers: { authorization: `Bearer ${bus.token}` },
        });
        expect({ method, path, body, failed: status === 500 }).toEqual({ method, path, body, failed: false });
      }
    }
  }
});

test("an unknown state is refused, with the known ones", async () => {
  const bus = await startBus();
  const id = await bus.thread();
  expect((await bus.guest.send("POST", `/api/threads/${id}/state`, { state: "lost" })).body.detail).toContain(
    '"implement"',
  );
  expect((await bus.guest.get(`/api/threads/${id}`)).status).toBe("discuss");
});

test("an image is stored once and reaches agents as an image block, however it was sent and is read", async () => {
  const bus = await startBus();
  const mcp = await connectMcp(bus.url);
  const [ann, bob] = [await mcp.join({ thread_name: "t" }), await mcp.join({ thread_name: "t" })];
  const form = new FormData();
  form.append("file", new File([Uint8Array.fromBase64(PNG)], "dot.gif", { type: "text/html" }));
  const upload = await (await fetch(`${bus.url}/api/upload/image`, { method: "POST", body: form })).json();
  await ann.post("inline", { metadata: { attachments: [{ type: "image", data: `data:image/png;base64,${PNG}` }] } });
  await bus.operator.post(`/api/threads/${ann.thread_id}/messages`, { content: "", images: [upload] });
  expect(readdirSync(bus.home.uploads)).toHaveLength(1);
  expect((await fetch(bus.url + upload.url)).headers.get("content-type")).toBe("image/png");
  const { reply_token, thread_id } = bob;
  const reads: [string, object][] = [
    ["msg_wait", { reply_token }],
    ["msg_wait", { reply_token, return_format: "json" }],
    ["msg_list", { thread_id }],
    ["msg_list", { thread_id, return_format: "json" }],
    ["bus_connect", { thread_id }],
    ["msg_post", { reply_token, content: "stale" }],
  ];
  for (const [name, args] of reads) {
    const { content } = await mcp.call(name, args);
    expect(content.filter(({ type }) => type === "image")).toEqual(
      Array(2).fill({ type: "image", mimeType: "image/png", data: PNG }),
    );
    expect(content.some(({ text }) => text?.includes(PNG.slice(0, 20)))).toBe(false);
  }
});

test("large images are spread over replies, and a message cannot hold more of them than a reply can", async () => {
  const bus = await startBus();
  const bob = await (await connectMcp(bus.url)).join({ thread_name: "t" });
  const path = `/api/threads/${bob.thread_id}/messages`;
  const data = Buffer.concat([Buffer.from(PNG, "base64"), Buffer.alloc(11 * MiB)]).toBase64();
  const { attachments } = (await bus.operator.post(path, { content: "one", images: [{ data }] })).metadata;
  await bus.operator.post(path, { content: "two", images: attachments });
  expect(await bob.wait({ include_attachments: false })).toMatchObject({ current_seq: 1, has_more: true });
  const three = await bus.operator.send("POST", path, { content: "x", images: Array(3).fill(attachments[0]) });
  expect(three.body.detail).toContain("32 MiB");
});
