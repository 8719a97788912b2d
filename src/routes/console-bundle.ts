import { basename, join } from "node:path";

/** The console's files by name, not compressed. All but `index.html` have a hash in their name. */
export type ConsoleFiles = Map<string, Uint8Array<ArrayBuffer>>;

export async function bundleConsole(): Promise<ConsoleFiles> {
  const files: ConsoleFiles = new Map();
  const url = (name: RegExp): string => `/assets/${[...files.keys()].find((each) => name.test(each))}`;

  async function add(entries: string[], define: Record<string, string> = {}): Promise<void> {
    const { outputs } = await Bun.build({
      entrypoints: entries.map((name) => join(import.meta.dir, "../console", name)),
      target: "browser",
      splitting: true,
      minify: true,
      minChunkSize: 20_000,
      publicPath: "/assets/",
      naming: { entry: "[name]-[hash].[ext]", chunk: "part-[hash].[ext]", asset: "[name]-[hash].[ext]" },
      define: { "process.env.NODE_ENV": '"production"', ...define },
      // Named here, since the bus may run from a folder whose own tsconfig.json says otherwise.
      jsx: { runtime: "automatic", importSource: "preact", development: false },
    });
    for (const output of outputs) files.set(basename(output.path), new Uint8Array(await output.arrayBuffer()));
  }

  await add(["worker.ts", "icon.svg"]);
  await add(["main.tsx"], { WORKER_URL: JSON.stringify(url(/^worker-/)) });
  const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1,interactive-widget=resizes-content">
<title>Parley</title>
<link rel="icon" href="${url(/^icon-.*svg$/)}">
<link rel="stylesheet" href="${url(/^main-.*css$/)}">
<script type="module" src="${url(/^main-.*js$/)}"></script>
</html>
`;
  return files.set("index.html", new TextEncoder().encode(page));
}

/** Writes the console, gzipped, for the executable to embed. The folder must be named `console`. */
export async function writeConsole(folder: string): Promise<void> {
  for (const [name, bytes] of await bundleConsole()) {
    await Bun.write(join(folder, `${name}.gz`), Bun.gzipSync(bytes, { level: 9 }));
  }
}
