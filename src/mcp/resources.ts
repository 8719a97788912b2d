import { ResourceNotFoundError } from "@modelcontextprotocol/server";
import { GUEST, type Thread } from "../bus/context.ts";
import { headline } from "../bus/message-view.ts";
import { iso } from "../ids.ts";
import { LIMITS } from "../limits.ts";
import type { Services } from "../services.ts";
import { busConfig } from "./config.ts";
import type { Connection } from "./tool.ts";
import { agentSummary } from "./tools/agents.ts";
import { threadSummary } from "./tools/threads.ts";

const JSON_TYPE = "application/json";
const TEXT_TYPE = "text/plain";

const CONFIG = "chat://bus/config";
const AGENTS = "chat://agents/active";
const THREADS = "chat://threads/active";
const threadUri = (id: string, part: string): string => `chat://threads/${id}/${part}`;

export const RESOURCES = [
  {
    uri: CONFIG,
    name: "config",
    description: "The bus's version, address and preferred language.",
    mimeType: JSON_TYPE,
  },
  {
    uri: AGENTS,
    name: "agents",
    description: "Agents with their capabilities and skills, those online first.",
    mimeType: JSON_TYPE,
  },
  { uri: THREADS, name: "threads", description: "Threads that are not archived, newest first.", mimeType: JSON_TYPE },
];

export const RESOURCE_TEMPLATES = [
  {
    name: "transcript",
    description: "A thread's messages as text: the last 1 MiB of a longer one.",
    mimeType: TEXT_TYPE,
  },
  { name: "summary", description: "The summary that a thread was closed with.", mimeType: TEXT_TYPE },
  { name: "state", description: "A thread's topic, state and latest seq.", mimeType: JSON_TYPE },
].map((template) => ({ ...template, uriTemplate: threadUri("{id}", template.name) }));

const TRANSCRIPT_MESSAGES = 5000;

export function readResource(
  services: Services,
  uri: string,
  connection: Connection,
): { uri: string; mimeType: string; text: string } {
  const { bus } = services;
  const json = (value: unknown) => ({ uri, mimeType: JSON_TYPE, text: JSON.stringify(value) });

  function transcript(thread: Thread): string {
    const { messages, hasMore } = bus.pages.read(thread, { limit: TRANSCRIPT_MESSAGES, bytes: LIMITS.messageBytes });
    const earlier = hasMore && `[Earlier messages: call msg_list with before_seq ${messages[0]?.seq}.]`;
    const texts = messages.map((message) => `${headline(message)}\n${message.content}`);
    return [`# ${thread.topic} (${thread.status})`, thread.systemPrompt, earlier, ...texts]
      .filter(Boolean)
      .join("\n\n");
  }

  if (uri === CONFIG) return json(busConfig(services, connection));
  if (uri === AGENTS) return json(bus.agents.list(LIMITS.replyMessages).map(agentSummary));
  if (uri === THREADS) return json(bus.listThreads(GUEST, {}).threads.map(threadSummary));
  const [, id, part] = uri.match(/^chat:\/\/threads\/([^/]+)\/(transcript|summary|state)$/) ?? [];
  const thread = id ? bus.threads.find(id) : undefined;
  if (!thread || thread.deletedAt !== null) throw new ResourceNotFoundError(uri);
  if (part === "state") {
    return json({
      thread_id: thread.id,
      topic: thread.topic,
      status: thread.status,
      latest_seq: thread.lastSeq,
      created_at: iso(thread.createdAt),
    });
  }
  return {
    uri,
    mimeType: TEXT_TYPE,
    text: part === "summary" ? (thread.summary ?? "This thread has no summary.") : transcript(thread),
  };
}

const GATHER_MS = 50;

/** Reports the resources that have changed, a few times a second at most. */
export function watchResources({ bus: { events } }: Services, report: (uris: Set<string>) => void): void {
  let changed = new Set<string>();

  function mark(...uris: string[]): void {
    if (!changed.size) setTimeout(flush, GATHER_MS).unref();
    for (const uri of uris) changed.add(uri);
  }

  function flush(): void {
    const uris = changed;
    changed = new Set();
    report(uris);
  }

  events.on(
    "msg.new",
    ({ thread_id: id, human_only }) => human_only || mark(threadUri(id, "transcript"), threadUri(id, "state")),
  );
  events.on("msg.edit", ({ thread_id: id }) => mark(threadUri(id, "transcript")));
  for (const type of [
    "thread.created",
    "thread.state",
    "thread.updated",
    "thread.deleted",
    "thread.restored",
  ] as const) {
    events.on(type, ({ id }) => mark(THREADS, threadUri(id, "state"), threadUri(id, "summary")));
  }
  for (const type of ["agent.online", "agent.offline", "agent.updated"] as const) events.on(type, () => mark(AGENTS));
  events.on("settings.changed", () => mark(CONFIG));
}
