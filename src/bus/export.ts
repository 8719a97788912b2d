import { iso } from "../ids.ts";
import type { Attachment } from "../store/schema/bus.ts";
import { type Attachments, storedFile } from "./attachments.ts";
import type { Caller, Thread } from "./context.ts";
import type { MessageView } from "./message-view.ts";
import type { Pages } from "./pages.ts";
import type { Reactions } from "./reactions.ts";

/** Names and labels stay text. A message's own content is Markdown already. */
const literal = (text: string): string => text.replace(/[\\`*_[\]<>#|&~!]/g, "\\$&");

export function createExport(pages: Pages, reactions: Reactions, attachments: Attachments) {
  async function link(attachment: Attachment, origin: string | undefined): Promise<string> {
    const name = literal(attachment.name);
    if (!storedFile(attachment.url)) return `${name}: ${literal(attachment.url)}`;
    const [image] = origin ? [] : await attachments.images([attachment]);
    const url = image ? `data:${image.mimeType};base64,${image.data}` : `${origin ?? ""}${attachment.url}`;
    return `${attachment.type === "image" ? "!" : ""}[${name}](${url})`;
  }

  function section(message: MessageView, links: string[]): string {
    const notes = [
      message.created_at,
      message.reply_to_msg_id && `in reply to ${message.reply_to_msg_id.split(".").at(-1)}`,
      message.priority === "urgent" && "urgent",
      message.edit_version > 0 && "edited",
      message.human_only && "hidden from agents",
    ];
    const given = message.reactions.map(({ reaction, agent_name }) => literal(`${reaction} (${agent_name})`));
    const heading = `### ${message.seq}. ${literal(message.author_name)}\n\n*${notes.filter(Boolean).join(" · ")}*`;
    return `\n${[heading, message.content, ...links, given.length && `Reactions: ${given.join(", ")}`].filter(Boolean).join("\n\n")}\n`;
  }

  /** A thread as Markdown, in pieces. Images link to the bus at `origin`, or are embedded if there is none. */
  return async function* markdown(caller: Caller, thread: Thread, origin?: string): AsyncGenerator<string> {
    yield `# ${literal(thread.topic)}\n\n- Status: ${thread.status}\n- Created: ${iso(thread.createdAt)}\n`;
    if (thread.systemPrompt) yield `\n## Instructions\n\n${thread.systemPrompt}\n`;
    if (thread.summary) yield `\n## Summary\n\n${thread.summary}\n`;
    yield "\n## Messages\n";
    for await (const page of pages.all(thread, caller.kind === "operator")) {
      let text = "";
      for (const message of reactions.views(thread, page)) {
        const files = message.metadata?.attachments;
        text += section(message, files ? await Promise.all(files.map((file) => link(file, origin))) : []);
        if (!files) continue;
        yield text;
        text = "";
      }
      if (text) yield text;
    }
  };
}
