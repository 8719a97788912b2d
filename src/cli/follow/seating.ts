import { type Command, InvalidArgumentError, Option } from "commander";
import type { AdapterView } from "../../adapters/views.ts";
import type { ThreadView } from "../../bus/threads.ts";
import { POLICIES } from "../../config.ts";
import { ParleyError } from "../../errors.ts";
import type { SeatView } from "../../team/views.ts";
import type { Client } from "../client.ts";
import type { Cli } from "../context.ts";

export interface SeatOptions {
  permissions?: string;
  worktree?: boolean;
}

export const withSeatOptions = (command: Command): Command =>
  command
    .addOption(new Option("--permissions <policy>", "What the named agents may do unasked.").choices(POLICIES))
    .option("--worktree", "Give each named agent a git worktree of its own.");

/** Reads a list such as `claude,codex`. */
export function agentList(text: string): string[] {
  const names = text.split(",").flatMap((name) => name.trim().replace(/^@/, "") || []);
  if (names.length) return names;
  throw new InvalidArgumentError("It must name an agent, such as claude or claude,codex.");
}

/** Starts the bus if none runs. The client never does so again, so a bus that is stopped on purpose stays stopped. */
export async function reachBus(cli: Cli): Promise<Client> {
  await (await cli.client({ start: true })).locate();
  return cli.client();
}

export async function seat(bus: Client, threadId: string, adapter: string, options: SeatOptions): Promise<SeatView> {
  const { launchable, problem, id } = await bus.get<AdapterView>(`/api/adapters/${encodeURIComponent(adapter)}`);
  if (!launchable) throw new ParleyError("CONFLICT", `Cannot start ${id}: ${problem}`);
  const { permissions, worktree } = options;
  return bus.post(`/api/threads/${threadId}/seats`, { adapter: id, permissions, worktree });
}

/** A new thread with all of its seats, or nothing. */
export async function startThread(
  bus: Client,
  details: { topic: string; workspace: string; template?: string },
  fill: (thread: ThreadView) => Promise<unknown>,
): Promise<ThreadView> {
  const thread = await bus.post<ThreadView>("/api/threads", details);
  try {
    await fill(thread);
    return thread;
  } catch (error) {
    await eraseThread(bus, thread.id);
    throw error;
  }
}

export async function eraseThread(bus: Client, id: string): Promise<void> {
  await bus.delete(`/api/threads/${id}`);
  await bus.post(`/api/threads/${id}/purge`);
}

/** Whole words, since half of a key would get past the filter of secrets. */
export function topicOf(prompt: string): string {
  const [line = ""] = prompt.replace(/^[\s`]+/, "").split("\n", 1);
  const topic =
    line.length <= 80
      ? line.trim()
      : `${line
          .slice(0, 80)
          .replace(/\s*[!-~]*$/, "")
          .toWellFormed()}…`;
  return topic || "Question";
}

/** As a code block, in which no `@name` wakes anybody. */
export function fenced(text: string): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}
