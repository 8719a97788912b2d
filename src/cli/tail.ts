import type { Command } from "commander";
import type { MessageView } from "../bus/message-view.ts";
import { wholeNumber } from "./arguments.ts";
import { type Client, Unreachable, withQuery } from "./client.ts";
import type { Cli } from "./context.ts";
import { findThread } from "./find-thread.ts";
import { localTime, oneLine, styled } from "./output.ts";

function show({ out }: Cli, message: MessageView): void {
  const notes = [
    localTime(message.created_at),
    message.reply_to_msg_id && `re ${message.reply_to_msg_id.split(".").at(-1)}`,
    message.priority === "urgent" && "urgent",
    message.edit_version > 0 && "edited",
    message.human_only && "hidden from agents",
  ];
  const author = styled(message.author_kind === "operator" ? "green" : "cyan", oneLine(message.author_name));
  out.print(styled("dim", `[${message.seq}] `), author, styled("dim", `  ${notes.filter(Boolean).join(", ")}`));
  // Indented, so that no text can pass for another author's heading.
  if (message.content) out.print(message.content.replace(/^(?=.)/gm, "  "));
  for (const { type, name, url } of message.metadata?.attachments ?? [])
    out.print(styled("dim", `  ${type}: ${oneLine(name)} ${url}`));
  out.print();
}

/** Prints what a thread has after a seq, and returns the seq that it got to. */
async function printAfter(cli: Cli, bus: Client, id: string, from: number): Promise<number> {
  for (let seq = from; ; ) {
    const response = await bus.request(withQuery(`/api/threads/${id}/messages`, { after_seq: seq, limit: 1000 }));
    const messages: MessageView[] = await response.json();
    for (const message of messages) cli.out.result(message, () => show(cli, message));
    seq = messages.at(-1)?.seq ?? seq;
    if (response.headers.get("x-has-more") !== "true") return seq;
  }
}

export function define(command: Command, cli: Cli): void {
  command
    .description("Print a thread's last messages. With --json, one object a line.")
    .argument("<thread>", "The thread's id or name.")
    .option("-n, --limit <count>", "How many messages to start with.", wholeNumber, 20)
    .option("-f, --follow", "Go on printing new messages, through restarts of the bus.")
    .action(async (name: string, { limit, follow }: { limit: number; follow?: boolean }) => {
      const bus = await cli.client();
      const { id, latest_seq } = await findThread(bus, name);
      const events = follow ? await bus.events() : [];
      let seq = await printAfter(cli, bus, id, Math.max(0, latest_seq - limit));
      // An event only says when to read: the thread itself has every message, whole and in order.
      for await (const { type, payload } of events) {
        const isNews = type === "msg.new" && payload.thread_id === id && payload.seq > seq;
        const isGone = type === "thread.deleted" && payload.id === id;
        if (!isNews && !isGone && type !== "bus.reset") continue;
        seq = await printAfter(cli, bus, id, seq).catch((error) => {
          if (error instanceof Unreachable) return seq;
          throw error;
        });
      }
    });
}
