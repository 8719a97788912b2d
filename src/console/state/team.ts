import { computed, signal } from "@preact/signals";
import type { AdapterView } from "../../adapters/views.ts";
import type { SeatView } from "../../team/views.ts";
import { api } from "../core/api.ts";
import { upsert, without } from "../core/lists.ts";
import { mirror } from "../core/mirror.ts";

/** Undefined until they have been read. */
export const adapters = signal<AdapterView[] | undefined>(undefined);
/** Those that can be seated now. */
export const readyAdapters = computed(() => adapters.value?.filter((each) => each.enabled && each.launchable) ?? []);
export const adapterOf = (id: string | null | undefined): AdapterView | undefined =>
  adapters.value?.find((each) => each.id === id);

export const isBusy = ({ status }: SeatView): boolean =>
  status === "starting" || status === "working" || status === "blocked";

/** In every thread. */
export const busySeats = signal<SeatView[]>([]);

export function followTeam(): void {
  const catalog = mirror(
    () => api.get<AdapterView[]>("/api/adapters"),
    (list) => (adapters.value = list),
    { "adapter.changed": () => void catalog.reload(), "adapter.removed": () => void catalog.reload() },
  );
  mirror(
    () => api.get<SeatView[]>("/api/seats"),
    (list) => (busySeats.value = list.filter(isBusy)),
    {
      "seat.changed": (seat) =>
        (busySeats.value = isBusy(seat) ? upsert(busySeats.value, seat) : without(busySeats.value, seat.id)),
      "seat.removed": ({ seat_id }) => (busySeats.value = without(busySeats.value, seat_id)),
    },
  );
}
