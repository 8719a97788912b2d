import { type Signal, signal } from "@preact/signals";
import type { Card, CardPatch } from "../../adapters/acp/card-types.ts";
import type { TurnDetail, TurnView } from "../../team/views.ts";
import { api, path } from "../core/api.ts";
import { upsert, without } from "../core/lists.ts";
import { mirror } from "../core/mirror.ts";
import { throttle } from "../core/throttle.ts";

const REDRAW_MS = 80;

function apply(card: Card, patch: CardPatch): void {
  if (!("index" in patch)) Object.assign(card, patch);
  else if ("part" in patch) card.parts[patch.index] = patch.part;
  else {
    const part = card.parts[patch.index];
    if (part) card.parts[patch.index] = { ...part, text: part.text + patch.append };
  }
}

/** Keeps the card of a running turn current. It changes a few times a second, however fast the agent writes. */
export function followCard(turnId: string): { card: Signal<Card>; stop(): void } {
  let draft: Card = { parts: [], plan: [], usage: null };
  let version = 0;
  const card = signal(draft);
  const publish = throttle(REDRAW_MS, () => (card.value = { ...draft }));
  const copy = mirror(
    () => api.get<TurnDetail>(path`/api/turns/${turnId}`),
    (detail) => {
      ({ card: draft, version } = detail);
      publish();
    },
    {
      "turn.update"(update) {
        if (update.turn_id !== turnId || update.version <= version) return;
        if (update.version > version + 1) return void copy.reload();
        version++;
        for (const patch of update.patches) apply(draft, patch);
        publish();
      },
    },
  );
  return { card, stop: copy.stop };
}

const KEPT_TURNS = 300;

/** A thread's latest turns, oldest first, with all that are running. */
export function followTurns(threadId: string): { list: Signal<TurnView[]>; loaded: Signal<boolean>; stop(): void } {
  const list = signal<TurnView[]>([]);
  const read = (query: string): Promise<TurnView[]> => api.get(`${path`/api/threads/${threadId}/turns`}?${query}`);
  function keep(turn: TurnView): void {
    if (turn.thread_id !== threadId) return;
    const all = upsert(list.value, turn);
    const oldest = all.length > KEPT_TURNS && all.find(({ status }) => status !== "running");
    list.value = oldest ? without(all, oldest.id) : all;
  }
  const { loaded, stop } = mirror(
    () => Promise.all([read("limit=100"), read("status=running")]),
    ([latest, running]) => {
      list.value = [...running.filter(({ id }) => !latest.some((each) => each.id === id)), ...latest];
    },
    { "turn.started": keep, "turn.ended": keep },
  );
  return { list, loaded, stop };
}
