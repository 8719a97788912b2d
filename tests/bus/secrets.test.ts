import { expect, test } from "bun:test";
import { startBus } from "../support/bus.ts";
import { noise } from "../support/samples.ts";

const pem = (kind: string, gap: string) =>
  `-----BEGIN ${kind}PRIVATE KEY-----${gap}${noise(64)}${gap}${noise(63)}=${gap}-----END ${kind}PRIVATE KEY-----`;

const KEYS = [
  `sk-ant-api03-${noise(40)}_${noise(50)}AA`,
  `sk-ant-oat01-${noise(90)}`,
  `sk-proj-${noise(20)}-${noise(120)}`,
  `sk-${noise(48)}`,
  `AKIA${noise(16).toUpperCase()}`,
  `aws_secret_access_key = ${noise(40)}`,
  `ghp_${noise(36)}`,
  `github_pat_${noise(22)}_${noise(59)}`,
  `glpat-${noise(20)}`,
  `xoxb-1234567890-9876543210-${noise(24)}`,
  `AIza${noise(35)}`,
  `sk_live_${noise(24)}`,
  `npm_${noise(36)}`,
  `hf_${noise(34)}`,
  `eyJ${noise(30)}.eyJ${noise(60)}.${noise(43)}`,
  pem("", "\n"),
  pem("RSA ", "\r\n"),
  pem("OPENSSH ", "\\n"),
  pem("RSA ", "\n").replace("\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0F\n\n"),
];

const HARMLESS = [
  "sk-ant-api03-...",
  `sk-ant-api03-${"x".repeat(90)}`,
  `ghp_${"X".repeat(36)}`,
  "sk-proj-YOUR_API_KEY_GOES_HERE_PLEASE_REPLACE_IT",
  "AKIAIOSFODNN7EXAMPLE",
  "OPENAI_API_KEY=$OPENAI_API_KEY",
  "A key file starts with -----BEGIN RSA PRIVATE KEY----- and must not be committed to the repository at any time",
  "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
  "the task-management-and-risk-assessment-service-v2-production branch",
  `commit ${Bun.SHA1.hash("x", "hex")}`,
];

test("keys are refused in text, metadata and edits, without being repeated, and masked in a seat's answer", async () => {
  const bus = await startBus({ rateLimit: 0 });
  const path = `/api/threads/${await bus.thread()}/messages`;
  const { id } = await bus.operator.post(path, { content: "fine" });
  for (const key of [...KEYS, bus.token]) {
    const replies = [
      await bus.guest.send("POST", path, { content: `KEY="${key}"` }),
      await bus.guest.send("POST", path, { content: "x", metadata: { env: [`A=1\n${key}`] } }),
      await bus.operator.send("PUT", `/api/messages/${id}`, { content: key }),
    ];
    expect([key, replies.map(({ body }) => body.error)]).toEqual([key, Array(3).fill("CONTENT_BLOCKED")]);
    expect(JSON.stringify(replies)).not.toContain(key.slice(-12));
    const masked = bus.app.bus.secrets.mask(`before ${key}, after`);
    expect(masked).toMatch(/^before .*\[masked [\w ]+\].*, after$/s);
    expect(masked).not.toMatch(/[A-Za-z0-9]{16}/);
  }
});

test("placeholders and a bare PEM header pass", async () => {
  const bus = await startBus();
  const path = `/api/threads/${await bus.thread()}/messages`;
  for (const content of HARMLESS) expect((await bus.guest.post(path, { content })).content).toBe(content);
});

test("a key is found after a megabyte of PEM headers that lead nowhere", async () => {
  const bus = await startBus();
  const content = `${`BEGIN PRIVATE KEY-----${"Abc:  \n".repeat(14)}!`.repeat(8000)}${" and".repeat(100)} ${KEYS[0]}`;
  const reply = await bus.guest.send("POST", `/api/threads/${await bus.thread()}/messages`, { content });
  expect(reply.body.pattern).toBe("Anthropic key");
});

test("the filter can be switched off, except for the operator's own token", async () => {
  const bus = await startBus({}, { AGENTCHATBUS_CONTENT_FILTER_ENABLED: "false" });
  const path = `/api/threads/${await bus.thread()}/messages`;
  expect((await bus.guest.send("POST", path, { content: KEYS[0] })).status).toBe(201);
  expect((await bus.operator.send("POST", path, { content: bus.token })).status).toBe(400);
});
