import { openDialog } from "../ui/dialog.tsx";
import { lazy } from "../ui/lazy.tsx";

export type TurnTab = "steps" | "transcript" | "stderr";

const TurnDialog = lazy(async () => (await import("./turn-dialog.tsx")).TurnDialog);

export function openTurn(id: string, tab: TurnTab): void {
  openDialog((close) => <TurnDialog id={id} firstTab={tab} onClose={close} />);
}
