import { createWriteStream } from "node:fs";
import { resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { withQuery } from "./client.ts";
import type { Cli } from "./context.ts";
import { findThread } from "./find-thread.ts";
import { safe } from "./output.ts";

export function define(command: Command, cli: Cli): void {
  command
    .description("Write a thread as Markdown.")
    .argument("<thread>", "The thread's id or name.")
    .option("-o, --output <file>", "Write to this file instead of standard output.")
    .option("--link-images", "Link images to the bus instead of embedding them.")
    .action(async (name: string, { output, linkImages }: { output?: string; linkImages?: boolean }) => {
      const bus = await cli.client();
      const { id, topic } = await findThread(bus, name);
      // A screen is no place for an image in base64.
      const isShown = !output && process.stdout.isTTY;
      const path = withQuery(`/api/threads/${id}/export`, { embed_images: !linkImages && !isShown });
      const response = await bus.request(path);
      if (cli.json && !output) return cli.out.json({ id, topic, markdown: await response.text() });

      async function* text(): AsyncGenerator<string> {
        for await (const piece of response.body?.pipeThrough(new TextDecoderStream()) ?? [])
          yield isShown ? safe(piece) : piece;
      }
      if (!output) return pipeline(text, process.stdout, { end: false });
      await pipeline(text, createWriteStream(output));
      cli.out.result({ id, topic, file: resolve(output) }, () => cli.out.note(`Wrote ${output}.`));
    });
}
