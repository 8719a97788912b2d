import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Thread } from "../bus/context.ts";
import type { DecisionView } from "../bus/decisions.ts";
import { isOpen } from "../bus/threads.ts";
import { messageOf, ParleyError } from "../errors.ts";
import type { Services } from "../services.ts";
import { family, lineage } from "./family.ts";
import { type Notice, sendNotice } from "./webhook-request.ts";

export interface WebhookOptions extends Pick<Services, "bus" | "config" | "log" | "url"> {
  isBusy(thread: Thread): boolean;
}

interface Queued {
  notice: Notice;
  /** False once it is no longer worth sending. */
  holds(): boolean;
}

export type Webhook = ReturnType<typeof createWebhook>;

const QUEUE_LENGTH = 50;
/** Slack takes one message a second. */
const PAUSE_MS = 1000;

/** Tells the operator's phone what needs them. It sends names and questions, never messages, commands or files. */
export function createWebhook({ bus, config, log, url, isBusy }: WebhookOptions) {
  const { events, threads, decisions } = bus;
  const closing = new AbortController();
  const queue: Queued[] = [];
  const quietTimers = new Map<string, Timer>();

  const brief = (text: string, length: number): string => {
    const line = bus.secrets
      .mask(text)
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim();
    return line.length > length ? `${line.slice(0, length).toWellFormed()}…` : line;
  };

  function link(path: string): string {
    const address = new URL(path, url());
    if (config.host === "0.0.0.0" || config.host === "::") address.hostname = hostname();
    return address.href;
  }

  async function drain(): Promise<void> {
    for (let next = queue[0]; next && !closing.signal.aborted; next = queue[0]) {
      try {
        if (config.webhookUrl && next.holds()) {
          await sendNotice(config.webhookUrl, next.notice, closing.signal);
          await sleep(PAUSE_MS, undefined, { signal: closing.signal });
        }
      } catch (error) {
        if (!closing.signal.aborted) log.warn("A notification was not sent", messageOf(error));
      }
      queue.shift();
    }
  }

  function notify(event: Notice["event"], thread: Thread, heading: string, message: string, holds = () => true): void {
    if (queue.length >= QUEUE_LENGTH) {
      log.warn(`A notification was not sent: ${QUEUE_LENGTH} are waiting for the webhook.`);
      return;
    }
    const title = `${heading}: ${brief(rootOf(thread).topic, 100)}`;
    const notice = {
      event,
      title,
      message: brief(message, 300),
      url: link(`/threads/${thread.id}`),
      thread_id: thread.id,
    };
    if (queue.push({ notice, holds }) === 1) void drain();
  }

  const rootOf = (thread: Thread): Thread => lineage(threads, thread).at(-1) as Thread;
  /** Nothing is looked up while there is no webhook. */
  const watched = (id: string): Thread | undefined => (config.webhookUrl ? threads.find(id) : undefined);

  function describe({ kind, title, agent_id }: DecisionView, thread: Thread): string {
    if (kind !== "permission") return title;
    // Its title is often the command itself, which may hold a password.
    return `@${bus.members.list(thread).find(({ agent }) => agent.id === agent_id)?.handle} asks for permission.`;
  }

  function stopTimer(root: Thread): void {
    clearTimeout(quietTimers.get(root.id));
    quietTimers.delete(root.id);
  }

  function reportQuiet(id: string, lastWork: string): void {
    quietTimers.delete(id);
    const thread = watched(id);
    if (!thread || !isOpen(thread) || thread.status === "done" || isBusy(thread)) return;
    if (family(threads, thread).some((each) => decisions.list(each).length)) return;
    notify("quiet", thread, "Quiet", `${lastWork} Nobody has worked since.`);
  }

  /** Work in a child thread counts for the thread that it was delegated from. */
  function noteWork(threadId: string, what: string | undefined): void {
    const thread = watched(threadId);
    if (!thread || closing.signal.aborted) return;
    const root = rootOf(thread);
    stopTimer(root);
    if (what) quietTimers.set(root.id, setTimeout(reportQuiet, config.webhookQuietTimeout * 1000, root.id, what));
  }

  events.on("decision.opened", (decision) => {
    const thread = watched(decision.thread_id);
    const isStillOpen = (): boolean => decisions.find(decision.id)?.decision.status === "open";
    if (thread) notify("decision", thread, "Needs you", describe(decision, thread), isStillOpen);
  });
  events.on("thread.state", ({ id, state }) => {
    const thread = watched(id);
    if (!thread || thread.parentId || (state !== "done" && state !== "closed")) return;
    notify("done", thread, "Done", state === "done" ? "The thread is marked as done." : "The thread is closed.");
  });
  events.on("turn.ended", ({ thread_id, handle, status }) =>
    noteWork(
      thread_id,
      status === "cancelled" ? undefined : `@${handle} ${status === "failed" ? "failed" : "finished"}.`,
    ),
  );
  events.on("msg.new", ({ thread_id, author_kind, author_name, human_only }) => {
    if (author_kind === "operator") noteWork(thread_id, undefined);
    else if (!human_only && (author_kind === "mcp" || author_kind === "guest"))
      noteWork(thread_id, `${author_name} wrote last.`);
  });

  return {
    async test(): Promise<void> {
      if (!config.webhookUrl) throw new ParleyError("CONFLICT", "There is no webhook to test. Set webhookUrl first.");
      const notice: Notice = { event: "test", title: "Parley", message: "The webhook works.", url: link("/") };
      await sendNotice(config.webhookUrl, notice, closing.signal);
    },

    close(): void {
      closing.abort();
      for (const timer of quietTimers.values()) clearTimeout(timer);
    },
  };
}
