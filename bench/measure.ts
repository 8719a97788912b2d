export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of as many samples as fit in `ms`, and of at least `least`. */
export async function sampled(sample: () => Promise<number>, ms = 1000, least = 3): Promise<number> {
  const samples = [];
  for (const end = performance.now() + ms; samples.length < least || performance.now() < end; )
    samples.push(await sample());
  return median(samples);
}

export async function until<Value>(
  probe: () => Value | Promise<Value>,
  what: string,
  ms = 120_000,
): Promise<NonNullable<Value>> {
  for (const end = performance.now() + ms; performance.now() < end; await Bun.sleep(1)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

export const figure = (value: number | undefined): string =>
  value === undefined || Number.isNaN(value)
    ? ""
    : Number(value.toPrecision(value >= 1000 ? 4 : 3)).toLocaleString("en");

/** Prints a Markdown table. */
export function table(title: string, head: string[], rows: (string | number | undefined)[][]): void {
  const line = (cells: (string | number | undefined)[]) =>
    `| ${cells.map((cell) => (typeof cell === "string" ? cell : figure(cell))).join(" | ")} |`;
  console.log([`\n### ${title}\n`, line(head), line(head.map(() => "---")), ...rows.map(line)].join("\n"));
}
