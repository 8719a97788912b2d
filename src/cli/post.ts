import { basename } from "node:path";
import type { Command } from "commander";
import type { MessageView } from "../bus/message-view.ts";
import type { ThreadView } from "../bus/threads.ts";
import { codeOf, messageOf, ParleyError } from "../errors.ts";
import { LIMITS, tooLarge } from "../limits.ts";
import type { Client } from "./client.ts";
import type { Cli } from "./context.ts";
import { findThread } from "./find-thread.ts";

interface Flags {
  create?: boolean;
  attach?: string[];
  replyTo?: string;
  urgent?: boolean;
  humanOnly?: boolean;
  author?: string;
}

async function readInput(): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of Bun.stdin.stream()) {
    size += chunk.length;
    if (size > LIMITS.messageBytes) throw tooLarge("The text", LIMITS.messageBytes, "Split it, or use --attach.");
    chunks.push(chunk);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks)).trimEnd();
  } catch {
    throw new ParleyError("INVALID_ARGUMENT", "Standard input is not UTF-8 text. Convert it, or use --attach.");
  }
}

async function attachment(path: string): Promise<{ name: string; data: string }> {
  const file = Bun.file(path);
  if (file.size > LIMITS.attachmentBytes) throw tooLarge(path, LIMITS.attachmentBytes, "Attach a smaller file.");
  try {
    return { name: basename(path), data: (await file.bytes()).toBase64() };
  } catch (error) {
    throw new ParleyError("INVALID_ARGUMENT", `Cannot attach ${path}: ${messageOf(error)}`);
  }
}

async function threadFor(bus: Client, name: string, mayCreate?: boolean): Promise<ThreadView> {
  try {
    return await findThread(bus, name);
  } catch (error) {
    if (!mayCreate || codeOf(error) !== "THREAD_NOT_FOUND") throw error;
    return bus.post("/api/threads", { topic: name });
  }
}

export function define(command: Command, cli: Cli): void {
  command
    .description("Post a message to a thread, as the operator.")
    .argument("<thread>", "The thread's id or name.")
    .argument("[text...]", 'The message. With none, or "-", it is read from standard input.')
    .option("--create", "Create the thread if none has this name.")
    .option("--attach <file>", "Attach an image or a file; repeat for more.", (path, paths: string[] = []) => [
      ...paths,
      path,
    ])
    .option("--reply-to <seq>", "Reply to a message.")
    .option("--urgent", "Mark it urgent.")
    .option("--human-only", "Keep it from every agent.")
    .option("--author <label>", "The label to post under, when the token is not the operator's.")
    .action(async (name: string, words: string[], flags: Flags) => {
      const given = words.join(" ");
      const isPiped = given === "-" || (!words.length && !flags.attach && !process.stdin.isTTY);
      const content = isPiped ? await readInput() : given;
      const attachments = await Promise.all((flags.attach ?? []).map(attachment));
      if (!content.trim() && !attachments.length) command.error("error: there is no text to post");
      const bus = await cli.client();
      const thread = await threadFor(bus, name, flags.create);
      const message = await bus.post<MessageView>(`/api/threads/${thread.id}/messages`, {
        content,
        author: flags.author,
        reply_to_msg_id: flags.replyTo,
        priority: flags.urgent && "urgent",
        metadata: { attachments, visibility: flags.humanOnly && "human_only" },
      });
      cli.out.result(message, () =>
        cli.out.print(`Posted ${message.id} to "${thread.topic}" as ${message.author_name}.`),
      );
    });
}
