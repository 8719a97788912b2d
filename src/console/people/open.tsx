import type { SeatView } from "../../team/views.ts";
import type { Room } from "../thread/room.ts";
import { openDialog } from "../ui/dialog.tsx";
import { lazy } from "../ui/lazy.tsx";

const AddAgentDialog = lazy(async () => (await import("./seat-dialogs.tsx")).AddAgentDialog);
const SeatDialog = lazy(async () => (await import("./seat-dialogs.tsx")).SeatDialog);
const NewThreadDialog = lazy(async () => (await import("./new-thread.tsx")).NewThreadDialog);

export const openAddAgent = (room: Room): void => openDialog((close) => <AddAgentDialog room={room} onClose={close} />);
export const openSeat = (seat: SeatView): void => openDialog((close) => <SeatDialog seat={seat} onClose={close} />);

export interface ThreadStart {
  adapter?: string;
  template?: string;
  workspace?: string;
}

export const openNewThread = (start: ThreadStart = {}): void =>
  openDialog((close) => <NewThreadDialog start={start} onClose={close} />);
