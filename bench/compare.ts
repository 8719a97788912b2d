import { BYTE_ROWS, bytesOf } from "./bytes.ts";
import {
  joining,
  type Measure,
  memoryWithWaiters,
  paging,
  postsASecond,
  postToWaiters,
  searching,
} from "./conversation.ts";
import { median, table } from "./measure.ts";
import { memoryOf, type Server } from "./servers.ts";

export interface Field {
  floor: Server;
  small: Server;
  large: Server;
  others: Server[];
}

const ROUNDS = 5;

// Those that add the fewest messages come first, so that the small history is still small for the others.
const MEASURES: [string, Measure][] = [
  ["Search for a rare word, ms", searching],
  ["A page of 100 messages, ms", paging],
  ["Joining, ms", joining],
  ["Post to the last of 50 waiters, ms", postToWaiters(50)],
  ["Post to one waiter, ms", postToWaiters(1)],
  ["Posts a second, 16 agents", postsASecond],
];

/** The servers take turns, so that a busy moment on the machine falls on all of them. The first round warms up. */
async function inTurns(takes: (() => Promise<number | undefined> | undefined)[]): Promise<(number | undefined)[]> {
  const figures = takes.map((): number[] => []);
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [at, take] of takes.entries()) {
      const value = await take();
      if (round && value !== undefined) figures[at]!.push(value);
    }
  }
  return figures.map((each) => (each.length ? median(each) : undefined));
}

export async function compare({ floor, small, large, others }: Field): Promise<void> {
  const servers = [floor, small, large, ...others];
  const rows: (string | number | undefined)[][] = [];
  const ratio = (a?: number, b?: number) => (a && b ? (a / b).toFixed(2) : "");
  const add = (name: string, figures: (number | undefined)[]) => {
    console.error(`Measured: ${name}`);
    rows.push([name, ...figures, ratio(figures[1], figures[0]), ratio(figures[2], figures[1])]);
  };
  const memory = () => Promise.all(servers.map(memoryOf));

  add("Start to `/health`, ms", await inTurns(servers.map((server) => () => server.restart?.())));
  await Bun.sleep(3000);
  add("Memory when idle, MB", await memory());
  for (const [name, measure] of MEASURES) {
    const takes = [];
    for (const server of servers) takes.push(await measure(server));
    add(name, await inTurns(takes));
  }
  const loaded = [];
  for (const server of servers) loaded.push(await (await postsASecond(server))().then(() => memoryOf(server)));
  add("Memory under that load, MB", loaded);
  const waiting = [];
  for (const server of [floor, small, large])
    waiting.push(await server.restart?.().then(() => memoryWithWaiters(server)));
  add("Memory with 1,000 idle waiters, MB", [...waiting, ...others.map(() => undefined)]);
  table(
    "Over MCP, with synced commits",
    ["", ...servers.map(({ name }) => name), "Small / floor", "Large / small"],
    rows,
  );

  const sizes = await Promise.all([small, ...others].map(bytesOf));
  table(
    "Bytes",
    ["", "Parley", ...others.map(({ name }) => name)],
    BYTE_ROWS.map((row, at) => [row, ...sizes.map((each) => each[at]?.toLocaleString("en") ?? "none")]),
  );
}
