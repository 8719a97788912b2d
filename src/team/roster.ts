import { and, eq } from "drizzle-orm";
import type { Thread } from "../bus/context.ts";
import { decisions } from "../store/schema/bus.ts";
import type { Seat, TeamOptions } from "./context.ts";
import { family } from "./family.ts";
import { FOLDER_DECISION, folderOf } from "./folders.ts";
import type { Processes } from "./processes.ts";
import type { Runner } from "./runner.ts";
import { reportedBy, type Seats } from "./seats.ts";
import type { Transcripts } from "./transcripts.ts";
import { type Turns, turnView } from "./turns.ts";
import type { SeatView, TurnDetail } from "./views.ts";
import type { Wakes } from "./wakes.ts";

interface Parts {
  seats: Seats;
  turns: Turns;
  wakes: Wakes;
  runner: Runner;
  transcripts: Transcripts;
  processes: Processes;
}

/** Seats as the operator sees them, and the events that keep that view current. */
export function createRoster(
  { store, bus }: TeamOptions,
  { seats, turns, wakes, processes, runner, transcripts }: Parts,
) {
  const { events, threads } = bus;
  const dirty = new Set<string>();
  let timer: Timer | undefined;
  let closed = false;

  const isAsking = (seat: Seat): boolean =>
    store.db
      .select({ key: decisions.key })
      .from(decisions)
      .where(and(eq(decisions.status, "open"), eq(decisions.agentId, seat.id)))
      .get() !== undefined;

  function statusOf(seat: Seat, thread: Thread): SeatView["status"] {
    const process = processes.stateOf(seat.id);
    if (turns.runningOf(seat.id)) return isAsking(seat) ? "blocked" : process?.isOpen ? "working" : "starting";
    if (seat.stopped) return "stopped";
    const awaitsFolder =
      !folderOf(seat, thread) && bus.decisions.list(thread).some(({ decision }) => decision.kind === FOLDER_DECISION);
    if (wakes.anyFor(seat.id) || awaitsFolder || isAsking(seat)) return "blocked";
    if (seat.failed) return "failed";
    return process ? "idle" : "asleep";
  }

  function view(seat: Seat): SeatView {
    const thread = threads.findByKey(seat.threadKey) as Thread;
    const { options, commands, usage } = processes.reportOf(seat.id) ?? reportedBy(seat);
    const process = processes.stateOf(seat.id);
    return {
      id: seat.id,
      thread_id: thread.id,
      adapter: seat.adapter,
      handle: seat.handle,
      status: statusOf(seat, thread),
      workspace: folderOf(seat, thread),
      permissions: seat.permissions,
      role: seat.role,
      is_lead: seat.lead,
      worktree: seat.worktree && { path: seat.worktree.path, branch: seat.worktree.branch },
      bus_tools: process?.busTools ?? "not_connected",
      options: process?.isOpen
        ? options
        : options.map((each) => ({ ...each, value: seat.chosen[each.id] ?? each.value })),
      commands,
      usage,
      totals: {
        turns: seat.turns,
        time_ms: seat.timeMs,
        cost: seat.currency ? { amount: seat.cost, currency: seat.currency } : null,
      },
    };
  }

  function announce(): void {
    timer = undefined;
    for (const id of dirty) {
      const seat = seats.find(id);
      if (seat) events.emit("seat.changed", view(seat), { operatorOnly: true });
    }
    dirty.clear();
  }

  // Gathered, since one step of a turn changes a seat several times.
  seats.onChange((id) => {
    if (closed) return;
    dirty.add(id);
    timer ??= setTimeout(announce, 0);
  });
  // A seat shows its thread's folder, but most changes to a thread only mark it as read.
  const shownFolders = new Map<string, string | null>();
  events.on("thread.updated", ({ id, workspace }) => {
    if (closed || shownFolders.get(id) === workspace) return;
    const all = seats.in(threads.find(id)?.key ?? 0);
    if (all.length) shownFolders.set(id, workspace);
    for (const seat of all) seats.changed(seat.id);
  });
  events.on("decision.opened", ({ agent_id }) => agent_id && seats.changed(agent_id));
  events.on("decision.closed", ({ id }) => {
    const agentId = closed ? undefined : bus.decisions.find(id)?.decision.agentId;
    if (agentId) seats.changed(agentId);
  });

  return {
    view,
    of: (thread: Thread): SeatView[] => seats.in(thread.key).map(view),

    /** The seats with a process or work, in all threads. */
    active: (): SeatView[] =>
      [...new Set([...turns.running().map(({ seatId }) => seatId), ...processes.seatIds(), ...wakes.seatIds()])]
        .flatMap((id) => seats.find(id) ?? [])
        .map(view),

    /** A wake starts its turn in the same commit unless it is held, so between turns there is no gap. */
    isBusy(thread: Thread): boolean {
      const working = new Set(turns.running().map(({ threadKey }) => threadKey));
      return working.size > 0 && family(threads, thread).some(({ key }) => working.has(key));
    },

    async turnDetail(id: string): Promise<TurnDetail> {
      const turn = turns.get(id);
      const view = turnView(turn, threads.findByKey(turn.threadKey) as Thread);
      const live = turn.status === "running" ? runner.snapshot(id) : undefined;
      const { card, version } = live ?? { ...(await transcripts.read(turn)), version: 0 };
      return { ...view, card, version, stderr: turn.stderr ?? "" };
    },

    close(): void {
      closed = true;
      clearTimeout(timer);
    },
  };
}
