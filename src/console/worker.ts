import type { StructuredPatchHunk } from "diff";

/** Work whose cost depends on what an agent wrote, kept off the page's thread. Each library loads on first use. */
const JOBS = {
  async highlight(code: string, language: string): Promise<string | undefined> {
    const { default: hljs } = await import("highlight.js/lib/common");
    return hljs.getLanguage(language) ? hljs.highlight(code, { language }).value : undefined;
  },

  async diagram(source: string, dark: boolean): Promise<string> {
    const { default: mermaid } = await import("mermaid");
    const config = { securityLevel: "strict", theme: dark ? "dark" : "default" } as const;
    return (await mermaid.render("diagram", source, { config })).svg;
  },

  /** Undefined for texts so unlike that comparing them takes too long. */
  async compare(before: string, after: string): Promise<StructuredPatchHunk[] | undefined> {
    const { structuredPatch } = await import("diff");
    return structuredPatch("", "", before, after, "", "", { context: 3, timeout: 2000 })?.hunks;
  },
};

export type Jobs = typeof JOBS;
export type JobReply = { value: unknown } | { error: string };

addEventListener("message", async ({ data, ports }: MessageEvent<{ job: keyof Jobs; args: never[] }>) => {
  const run: (...args: never[]) => Promise<unknown> = JOBS[data.job];
  const reply: JobReply = await run(...data.args).then(
    (value) => ({ value }),
    (error: Error) => ({ error: error.message }),
  );
  ports[0]?.postMessage(reply);
});
