import { createWriteStream, realpathSync, renameSync, rmSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { codeOf, messageOf, ParleyError } from "../errors.ts";
import { Unreachable, withQuery } from "./client.ts";
import type { Cli } from "./context.ts";
import { findThread } from "./find-thread.ts";
import { safe } from "./output.ts";

interface Flags {
  output?: string;
  force?: boolean;
  linkImages?: boolean;
}

async function* textOf(response: Response, isShown: boolean): AsyncGenerator<string> {
  try {
    for await (const piece of response.body?.pipeThrough(new TextDecoderStream()) ?? [])
      yield isShown ? safe(piece) : piece;
  } catch (error) {
    if (codeOf(error) !== "ECONNRESET") throw error;
    throw new Unreachable("The bus stopped before the export was whole.", { cause: error });
  }
}

/** The file gets its name only once it is whole, so an export that fails harms nothing. */
async function save(text: AsyncIterable<string>, output: string, force?: boolean): Promise<void> {
  const old = statSync(output, { throwIfNoEntry: false });
  if (old && !old.isFile()) return pipeline(text, createWriteStream(output));
  if (old?.size && !force) throw new Error("it exists, and only --force replaces it");
  const file = old ? realpathSync(output) : output;
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await pipeline(text, createWriteStream(draft, { mode: old?.mode }));
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

export function define(command: Command, cli: Cli): void {
  command
    .description("Write a thread as Markdown.")
    .argument("<thread>", "The thread's id or name.")
    .option("-o, --output <file>", "Write to this file instead of standard output.")
    .option("--force", "Replace the file if it exists.")
    .option("--link-images", "Link images to the bus instead of embedding them.")
    .action(async (name: string, { output: given, force, linkImages }: Flags) => {
      const output = given === "-" ? undefined : given;
      const bus = await cli.client();
      const { id, topic } = await findThread(bus, name);
      // A screen is no place for an image in base64.
      const isShown = !output && process.stdout.isTTY;
      const path = withQuery(`/api/threads/${id}/export`, { embed_images: !linkImages && !isShown });
      const response = await bus.request(path);
      const text = textOf(response, isShown && !cli.json);
      if (cli.json && !output) return cli.out.json({ id, topic, markdown: (await Array.fromAsync(text)).join("") });
      if (!output) return pipeline(text, process.stdout, { end: false });
      await save(text, output, force).catch((error) => {
        if (error instanceof ParleyError) throw error;
        throw new ParleyError("STORAGE_FAILED", `Cannot write ${output}: ${codeOf(error) ?? messageOf(error)}.`);
      });
      cli.out.result({ id, topic, file: resolve(output) }, () => cli.out.note(`Wrote ${output}.`));
    });
}
