import * as v from "valibot";
import type { Thread } from "../bus/context.ts";
import { ThreadRef } from "../bus/lifecycle.ts";
import { requireOpen } from "../bus/threads.ts";
import { POLICIES } from "../config.ts";
import { ParleyError } from "../errors.ts";
import { described, text, words } from "../input.ts";
import type { Seat, TeamOptions } from "./context.ts";
import type { Controls } from "./controls.ts";
import { type Folders, folderOf } from "./folders.ts";
import { isStrict } from "./policy.ts";
import type { Processes } from "./processes.ts";
import type { Scheduler } from "./scheduler.ts";
import { reportedBy, type Seats } from "./seats.ts";
import { topOf } from "./worktrees/folders.ts";

const Role = described(text(8000), "Goes into its briefing");
const Options = described(
  v.pipe(v.record(text(200), v.union([text(1000), v.boolean()])), v.maxEntries(100)),
  "Its mode, model and other options, by id",
);

export const NewSeat = v.object({
  ...ThreadRef.entries,
  adapter: words(80),
  handle: v.optional(words(64)),
  workspace: v.optional(described(text(4096), "Instead of the thread's")),
  permissions: v.optional(v.picklist(POLICIES)),
  role: v.optional(Role),
  options: v.optional(Options),
  worktree: v.optional(described(v.boolean(), "Work in a git worktree and branch of its own")),
});

export const EditSeat = v.object({
  id: v.string(),
  permissions: v.optional(v.picklist(POLICIES)),
  role: v.nullish(Role),
  workspace: v.nullish(text(4096)),
  lead: v.optional(described(v.boolean(), "Whether the operator's messages that address nobody wake it")),
  options: v.optional(Options),
});

export type SeatWish = Omit<v.InferOutput<typeof NewSeat>, "thread_id">;

interface Parts {
  seats: Seats;
  folders: Folders;
  processes: Processes;
  scheduler: Scheduler;
  controls: Controls;
}

export type Seating = ReturnType<typeof createSeating>;

function checkOptions(seat: Seat, offered: ReturnType<typeof reportedBy>["options"], given: Seat["chosen"]): void {
  for (const [id, value] of offered.length ? Object.entries(given) : []) {
    const option = offered.find((each) => each.id === id);
    const allowed = option && (option.choices?.map((choice) => choice.value) ?? [true, false]);
    if (allowed?.some((each) => each === value)) continue;
    const detail = allowed
      ? `options.${id}: must be one of ${allowed.join(", ")}`
      : `options: @${seat.handle} has no option ${id}. It has ${offered.map((each) => each.id).join(", ")}`;
    throw new ParleyError("INVALID_ARGUMENT", detail, { field: "options" });
  }
}

/** Adding, changing and removing seats. */
export function createSeating(options: TeamOptions, { seats, folders, processes, scheduler, controls }: Parts) {
  const { store, bus, adapters, config } = options;
  const { threads, agents, members, events, secrets } = bus;

  const policyHooks: ((seat: Seat) => void)[] = [];

  /** Inside a write. */
  function place(thread: Thread, wish: SeatWish, columns: Partial<Seat> = {}): Seat {
    requireOpen(thread);
    const { id: adapter, name, enabled, remote } = adapters.get(wish.adapter);
    if (!enabled) throw new ParleyError("CONFLICT", `${name} is disabled. Enable it in Settings → Agents.`);
    secrets.refuse(wish.role);
    const agent = agents.insert({ ide: name, model: "ACP", display_name: name }, "seat");
    const { handle } = members.join(thread, agent, { handle: wish.handle?.trim().replace(/^@/, ""), like: adapter });
    const seat = seats.insert({
      id: agent.id,
      threadKey: thread.key,
      adapter,
      handle,
      remote,
      workspace: wish.workspace ? folders.check(wish.workspace, remote) : null,
      wantsWorktree: wish.worktree,
      permissions: wish.permissions ?? config.permissions,
      role: wish.role?.trim() || null,
      lead: !seats.anyIn(thread.key),
      chosen: { ...adapters.defaultsOf(adapter), ...wish.options },
      ...columns,
    });
    const folder = folderOf(seat, thread);
    if (wish.worktree && (remote || (folder && !topOf(folder)))) {
      const why = remote ? "an agent on another machine cannot have one" : `${folder} is not in a git repository`;
      throw new ParleyError("INVALID_ARGUMENT", `worktree: ${why}`, { field: "worktree" });
    }
    return seat;
  }

  /** Inside a write. Call it when a seat may have got a folder, or may no longer need one. */
  function reconsider(thread: Thread): void {
    folders.stopAsking(thread);
    scheduler.advance(thread);
  }

  /** Inside a write. */
  function remove(seat: Seat): void {
    const thread = threads.findByKey(seat.threadKey) as Thread;
    controls.stop([seat]);
    seats.update(seat.id, { removedAt: Date.now(), lead: false });
    members.leave(thread, agents.get(seat.id));
    const [heir] = seat.lead ? seats.in(thread.key) : [];
    if (heir) seats.update(heir.id, { lead: true });
    reconsider(thread);
    events.emit("seat.removed", { thread_id: thread.id, seat_id: seat.id }, { operatorOnly: true });
    store.afterCommit(() => void processes.release(seat.id));
  }

  /** Seats all of them or none. */
  async function addAll(threadId: string, wishes: SeatWish[]): Promise<Seat[]> {
    const placed = await store.write(() => {
      const thread = threads.get(threadId);
      const all = wishes.map((wish) => place(thread, wish));
      for (const seat of all) if (!folderOf(seat, thread)) folders.ask(seat, thread);
      return all;
    });
    const thread = threads.get(threadId);
    try {
      for (const seat of placed) if (seat.wantsWorktree && folderOf(seat, thread)) await folders.prepare(seat, thread);
    } catch (error) {
      await store.write(() => placed.flatMap(({ id }) => seats.find(id) ?? []).map(remove));
      throw error;
    }
    return placed.map(({ id }) => seats.get(id));
  }

  return {
    place,
    reconsider,
    remove,

    add: async ({ thread_id, ...wish }: v.InferOutput<typeof NewSeat>): Promise<Seat> =>
      (await addAll(thread_id, [wish]))[0] as Seat,

    /** Seats the team of a thread that the operator has just made from a template. If that fails, the thread goes. */
    async startTemplate(thread: Thread): Promise<void> {
      const wishes = bus.templates.find(thread.templateId ?? "")?.seats ?? [];
      if (!wishes.length) return;
      try {
        await addAll(thread.id, wishes);
      } catch (error) {
        await bus.trash.put(thread.id);
        await bus.trash.purge(thread.id);
        throw error;
      }
    },

    /** `hook` runs inside the write that changes a seat's policy. */
    onPolicy: (hook: (seat: Seat) => void): void => void policyHooks.push(hook),

    async edit({
      id,
      permissions,
      role,
      workspace,
      lead,
      options: given,
    }: v.InferOutput<typeof EditSeat>): Promise<Seat> {
      const before = seats.get(id);
      if (workspace !== undefined && before.worktree)
        throw new ParleyError("CONFLICT", `@${before.handle} works in its worktree. Add another seat for that folder.`);
      const folder = workspace ? folders.check(workspace, before.remote) : workspace === undefined ? undefined : null;
      secrets.refuse(role);
      checkOptions(before, (processes.reportOf(id) ?? reportedBy(before)).options, given ?? {});
      const session = given && (await processes.settled(id));
      for (const [option, value] of Object.entries(given ?? {})) await session?.setOption(option, value);
      await store.write(() => {
        const seat = seats.get(id);
        for (const other of lead ? seats.in(seat.threadKey) : [])
          if (other.lead) seats.update(other.id, { lead: false });
        seats.update(id, {
          permissions,
          lead,
          workspace: folder,
          role: role === undefined ? undefined : role?.trim() || null,
          chosen: given && { ...seat.chosen, ...given },
        });
        for (const hook of permissions ? policyHooks : []) hook(seats.get(id));
        reconsider(threads.getByKey(seat.threadKey));
      });
      // It also applies to the rest of a running turn.
      if (permissions && isStrict(permissions) && processes.stateOf(id)?.isOpen)
        await (await processes.settled(id))?.setStrict(true);
      return seats.get(id);
    },
  };
}
