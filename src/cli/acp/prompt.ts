import type { ContentBlock } from "@agentclientprotocol/sdk";
import { ParleyError } from "../../errors.ts";
import type { Conversation } from "../follow/converse.ts";
import { fenced } from "../follow/seating.ts";

const unsupported = (what: string): ParleyError =>
  new ParleyError("INVALID_ARGUMENT", `Parley takes text, links and images, but not ${what}.`);

/** An editor's prompt as a post. What it names stays in its place, and the files that it embeds follow. */
export function toMessage(blocks: ContentBlock[]): Conversation["message"] {
  const files: string[] = [];
  const images: object[] = [];
  const named = (uri: string): string => ` \`${uri.replaceAll("`", "%60")}\` `;

  function read(block: ContentBlock): string {
    if (block.type === "text") return block.text;
    if (block.type === "resource_link") return named(block.uri);
    if (block.type === "audio") throw unsupported("audio");
    if (block.type === "image") {
      images.push({ type: "image", data: block.data });
      return "";
    }
    const { resource } = block;
    if ("text" in resource) files.push(`${named(resource.uri).trim()}\n${fenced(resource.text)}`);
    else images.push({ type: "file", data: resource.blob, name: resource.uri.split("/").at(-1)?.slice(-255) });
    return named(resource.uri);
  }

  // Some editors cut one sentence into blocks around a mention, and others send a block for each paragraph.
  const text = blocks.map(
    (block, at) => (block.type === "text" && blocks[at - 1]?.type === "text" ? "\n\n" : "") + read(block),
  );
  return { content: [text.join("").trim(), ...files].join("\n\n"), ...(images.length > 0 && { images }) };
}
