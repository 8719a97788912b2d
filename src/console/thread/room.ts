import { computed, effect, signal } from "@preact/signals";
import type { ParticipantView } from "../../bus/participants.ts";
import type { ThreadView } from "../../bus/threads.ts";
import type { SeatView, TurnView } from "../../team/views.ts";
import { api, path } from "../core/api.ts";
import { upsert, without } from "../core/lists.ts";
import { mirror } from "../core/mirror.ts";
import { isOperator } from "../core/session.ts";
import { throttle } from "../core/throttle.ts";
import { onThreadChange } from "../state/threads.ts";
import { mentionable } from "../text/markdown.tsx";
import { createMessageWindow } from "./message-window.ts";
import { followTurns } from "./turn-feed.ts";

export type Room = ReturnType<typeof openRoom>;

const TYPING_MS = 15_000;

/** Everything about the thread that is on screen, kept current until `close`. */
export function openRoom(id: string, firstSeq: number | undefined) {
  const url = path`/api/threads/${id}`;
  const thread = signal<ThreadView | undefined>(undefined);
  const participants = signal<ParticipantView[]>([]);
  const seats = signal<SeatView[]>([]);
  const typing = signal<{ id: string }[]>([]);
  const olderTurns = signal(new Map<string, TurnView | undefined>());
  const messages = createMessageWindow(id, firstSeq);
  const turns = isOperator.peek() ? followTurns(id) : undefined;

  const record = mirror(
    () => api.get<ThreadView>(url),
    (read) => (thread.value = read),
    {
      ...onThreadChange((changed) => {
        if (changed.id !== id) return;
        if (changed.admin_id !== thread.value?.admin_id) readPeople();
        thread.value = changed;
      }),
      "thread.deleted": (deleted) => deleted.id === id && void record.reload(),
    },
  );

  const readPeople = throttle(300, () => void people.reload());
  const ifHere = ({ thread_id }: { thread_id: string }): unknown => thread_id === id && readPeople();
  const ifMember = ({ agent_id }: { agent_id: string }): unknown =>
    participants.value.some((each) => each.id === agent_id) && readPeople();
  const people = mirror(
    () => api.get<ParticipantView[]>(`${url}/agents`),
    (read) => (participants.value = read),
    {
      "thread.joined": ifHere,
      "thread.left": ifHere,
      "thread.presence": ifHere,
      "agent.online": ifMember,
      "agent.offline": ifMember,
      "agent.updated": ifMember,
      "agent.typing"({ thread_id, agent_id, is_typing }) {
        if (thread_id !== id) return;
        const entry = { id: agent_id };
        typing.value = is_typing ? upsert(typing.value, entry) : without(typing.value, agent_id);
        setTimeout(() => (typing.value = typing.value.filter((each) => each !== entry)), TYPING_MS);
      },
      "msg.new"({ author_id }) {
        if (author_id && typing.value.length) typing.value = without(typing.value, author_id);
      },
    },
  );

  const roster =
    turns &&
    mirror(
      () => api.get<SeatView[]>(`${url}/seats`),
      (read) => (seats.value = read),
      {
        "seat.changed"(seat) {
          if (seat.thread_id === id) seats.value = upsert(seats.value, seat);
        },
        "seat.removed": ({ seat_id }) => (seats.value = without(seats.value, seat_id)),
      },
    );

  const latestTurns = computed(() => new Map(turns?.list.value.map((turn) => [turn.id, turn])));

  /** Reads the turns of messages that are older than the latest turns. */
  function readOlderTurns(): void {
    if (!turns?.loaded.value) return;
    const older = messages.list.value.flatMap(({ turn_id }) =>
      turn_id && !latestTurns.value.has(turn_id) ? [turn_id] : [],
    );
    const had = olderTurns.peek();
    const missing = older.filter((each) => !had.has(each));
    if (!missing.length) return;
    olderTurns.value = new Map(older.map((each) => [each, had.get(each)]));
    api.get<TurnView[]>(url + path`/turns?ids=${missing.join()}`).then((read) => {
      olderTurns.value = new Map([...olderTurns.value, ...read.map((turn) => [turn.id, turn] as const)]);
    }, console.debug);
  }

  const stops = [
    ...[messages, turns, record, people, roster].map((each) => each?.stop),
    effect(readOlderTurns),
    effect(() => {
      const handles = new Set(participants.value.map(({ handle }) => handle.toLowerCase()));
      if (handles.symmetricDifference(mentionable.peek()).size) mentionable.value = handles;
    }),
  ];

  return {
    id,
    url,
    thread,
    record,
    participants,
    seats,
    typing,
    messages,
    turns: computed(() => turns?.list.value ?? []),
    turnOf: (turnId: string): TurnView | undefined => latestTurns.value.get(turnId) ?? olderTurns.value.get(turnId),
    close(): void {
      for (const stop of stops) stop?.();
    },
  };
}
