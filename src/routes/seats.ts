import { ThreadRef } from "../bus/lifecycle.ts";
import type { Services } from "../services.ts";
import type { Seat } from "../team/context.ts";
import { SetBudget } from "../team/pausing.ts";
import { EditSeat, NewSeat } from "../team/seating.ts";
import { TurnQuery } from "../team/turns.ts";
import type { SeatView } from "../team/views.ts";
import { WakeQuery } from "../team/waking.ts";
import { ById, NoInput, operator, type Route } from "./route.ts";

export function seatRoutes({ bus: { threads }, team, store }: Services): Route[] {
  const { seats, seating, roster, controls, turns, pausing } = team;

  async function change(id: string, work: (seat: Seat) => void): Promise<SeatView> {
    await store.write(() => work(seats.get(id)));
    return roster.view(seats.get(id));
  }

  return [
    operator("GET /api/seats", "List the seats that have a process or work, in all threads.", NoInput, roster.active),
    operator("GET /api/threads/:thread_id/seats", "List a thread's seats.", ThreadRef, ({ thread_id }) =>
      roster.of(threads.get(thread_id)),
    ),
    operator(
      "POST /api/threads/:thread_id/seats",
      "Seat an adapter. Its program starts when it is first addressed.",
      NewSeat,
      async (input) => roster.view(await seating.add(input)),
      { status: 201 },
    ),
    operator("GET /api/seats/:id", "Get a seat.", ById, ({ id }) => roster.view(seats.get(id))),
    operator("PATCH /api/seats/:id", "Change a seat.", EditSeat, async (input) =>
      roster.view(await seating.edit(input)),
    ),
    operator("POST /api/seats/:id/cancel", "Stop a seat until the operator next writes.", ById, ({ id }) =>
      change(id, (seat) => controls.stop([seat])),
    ),
    operator("POST /api/seats/:id/retry", "Run a seat's failed or stopped turn again.", ById, ({ id }) =>
      change(id, controls.retry),
    ),
    operator("DELETE /api/seats/:id", "Remove a seat. Its messages and turns stay.", ById, ({ id }) =>
      store.write(() => seating.remove(seats.get(id))),
    ),
    operator(
      "POST /api/threads/:thread_id/stop",
      "Stop all of a thread's seats and tasks.",
      ThreadRef,
      ({ thread_id }) => store.write(() => controls.stopAll(threads.get(thread_id))),
    ),
    operator(
      "GET /api/threads/:thread_id/activity",
      "Tell whether a seat is working in a thread or its tasks.",
      ThreadRef,
      ({ thread_id }) => ({ busy: roster.isBusy(threads.get(thread_id)) }),
    ),
    operator(
      "POST /api/threads/:thread_id/wakes",
      "List whom a message would wake or seat.",
      WakeQuery,
      team.waking.preview,
    ),
    operator(
      "GET /api/threads/:thread_id/turns",
      "List up to 1,000 of a thread's turns, oldest first.",
      TurnQuery,
      (query) => turns.list(threads.get(query.thread_id), query),
    ),
    operator("GET /api/turns/:id", "Get a turn with its card.", ById, ({ id }) => roster.turnDetail(id)),
    operator(
      "GET /api/turns/:id/transcript",
      "Get a turn's lines of its transcript, as JSONL.",
      ById,
      async ({ id }) => {
        const headers = { "content-type": "text/plain; charset=utf-8" };
        return new Response(await team.transcripts.raw(turns.get(id)), { headers });
      },
    ),
    operator("GET /api/threads/:thread_id/budget", "Get a thread's budget and spending.", ThreadRef, ({ thread_id }) =>
      pausing.view(threads.get(thread_id)),
    ),
    operator(
      "PUT /api/threads/:thread_id/budget",
      "Set a thread's budget. A limit left out is lifted.",
      SetBudget,
      (input) =>
        store.write(() => {
          const thread = threads.get(input.thread_id);
          for (const each of pausing.setBudget(thread, input)) team.scheduler.advance(each);
          return pausing.view(thread);
        }),
    ),
  ];
}
