import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { type Header, pack } from "tar-stream";
import { scratch, startBus } from "../support/bus.ts";
import { cleanUp } from "../support/cleanup.ts";

export type Item = Partial<Header> & { name: string; text?: string | Uint8Array };
type Reply = string | Uint8Array | (() => Response | Promise<Response>);

export async function tar(items: Item[]): Promise<Buffer<ArrayBuffer>> {
  const archive = pack();
  for (const { text = "", ...header } of items) archive.entry(header, text);
  archive.finalize();
  return Buffer.from(await buffer(archive as any));
}

export const tarGz = async (items: Item[]) => Bun.gzipSync(await tar(items));
export const bzip2 = (bytes: Uint8Array) => Bun.$`bzip2 -1 < ${bytes}`.bytes();

export function zip(items: Item[]): Uint8Array {
  const numbers = (...pairs: [value: number, bytes: number][]) =>
    Buffer.from(pairs.flatMap(([value, bytes]) => Array.from({ length: bytes }, (_, at) => (value / 256 ** at) & 255)));
  let body = Buffer.alloc(0);
  let directory = Buffer.alloc(0);
  for (const { name: given, text = "", type, linkname, mode = 0o644 } of items) {
    const name = Buffer.from(given);
    const content = Buffer.from(linkname ?? text);
    const packed = Bun.deflateSync(content);
    const sizes = numbers([Bun.hash.crc32(content), 4], [packed.length, 4], [content.length, 4], [name.length, 4]);
    const common = Buffer.concat([numbers([20, 2], [0x800, 2], [8, 2], [0x210000, 4]), sizes]);
    const attributes = numbers([0, 8], [mode + (type === "symlink" ? 0o120000 : 0o100000), 2], [body.length, 4]);
    directory = Buffer.concat([directory, Buffer.from("PK\x01\x02\x14\x03"), common, attributes, name]);
    body = Buffer.concat([body, Buffer.from("PK\x03\x04"), common, name, packed]);
  }
  const end = numbers([0, 4], [items.length, 2], [items.length, 2], [directory.length, 4], [body.length, 4], [0, 2]);
  return Buffer.concat([body, directory, Buffer.from("PK\x05\x06"), end]);
}

/** A program that prints `text`. */
export const printing = (text: string) => `#!/bin/sh\necho ${text}\n`;

/** A PATH with these programs and a few basic ones, and so with no Node, npm or uv of the machine's. */
export function pathWith(programs: Record<string, string> = {}): string {
  const folder = scratch();
  for (const name of ["sh", "bash", "cat", "ps"]) symlinkSync(Bun.which(name)!, join(folder, name));
  for (const [name, text] of Object.entries(programs)) writeFileSync(join(folder, name), text, { mode: 0o755 });
  return folder;
}

/** A server on loopback that stands in for the ACP registry, npm, a Python index and download sites. */
export function startShelf() {
  const files = new Map<string, Reply>();
  const asked: string[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    error: () => new Response(null, { status: 500 }),
    fetch(request) {
      const path = decodeURIComponent(new URL(request.url).pathname);
      asked.push(path);
      const reply = files.get(path);
      if (typeof reply === "function") return reply();
      return new Response(reply as BodyInit, { status: reply === undefined ? 404 : 200 });
    },
  });
  cleanUp(() => server.stop(true));
  const url = server.url.origin;

  /** Serves `reply` at `path`, and returns its address. */
  function put(path: string, reply: Reply): string {
    files.set(path, reply);
    return url + path;
  }

  return {
    url,
    asked,
    put,
    env: {
      PARLEY_REGISTRY_URL: `${url}/registry.json`,
      NPM_CONFIG_REGISTRY: `${url}/npm/`,
      UV_DEFAULT_INDEX: `${url}/simple`,
      UV_PYTHON_DOWNLOADS: "never",
    },
    list: (...agents: unknown[]) => put("/registry.json", JSON.stringify({ version: "1.0.0", agents })),

    async publish(manifest: { name: string; version: string; [more: string]: unknown }, texts: Record<string, string>) {
      const { name, version } = manifest;
      const items = Object.entries({ ...texts, "package.json": JSON.stringify(manifest) });
      const archive = await tarGz(items.map(([file, text]) => ({ name: `package/${file}`, text })));
      const dist = { tarball: put(`/npm/${name}/-/${version}.tgz`, archive) };
      const versions = { [version]: { ...manifest, dist } };
      put(`/npm/${name}`, () => Response.json({ name, "dist-tags": { latest: version }, versions }));
    },
  };
}

export type Shop = Awaited<ReturnType<typeof startShop>>;

/** A bus that gets everything from a shelf. */
export async function startShop(flags = {}, env: Record<string, string> = {}) {
  const shelf = startShelf();
  const bus = await startBus(flags, { ...shelf.env, ...env });
  return {
    shelf,
    bus,
    operator: bus.operator,
    install: (id = "mine") => bus.operator.send("POST", `/api/adapters/${id}/install`),
    /** What the adapter's program prints when it is started as a seat would start it. */
    async output(id = "mine", cwd = bus.folder): Promise<string> {
      const { command, env } = await bus.app.adapters.launch(id);
      const child = Bun.spawn(command, { env, cwd, stderr: "pipe" });
      return ((await child.stdout.text()) + (await child.stderr.text())).trim();
    },
  };
}

export const svg = (inside = '<circle cx="8" cy="8" r="7"/>') =>
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">${inside}</svg>`;

/** An entry of the ACP registry. */
export const entry = (id: string, more: object = {}) => ({
  id,
  name: `The ${id} agent`,
  version: "1.0.0",
  description: `Does what ${id} does.`,
  distribution: { npx: { package: `${id}@1.0.0` } },
  ...more,
});

export const skill = (name: string) => `---\nname: ${name}\ndescription: Use it for ${name}.\n---\nSteps.\n`;

/** A new folder with these files in it. */
export function folderWith(files: Record<string, string | Uint8Array>, folder = scratch()): string {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}
