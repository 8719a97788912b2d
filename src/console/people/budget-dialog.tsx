import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { BudgetView } from "../../team/views.ts";
import { api, path } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/fields.tsx";

const MINUTE = 60_000;

export function BudgetDialog({
  budget,
  onSaved,
  onClose,
}: {
  budget: BudgetView;
  onSaved(): void;
  onClose(): void;
}): VNode {
  const [turns, setTurns] = useState(String(budget.turns ?? ""));
  const [minutes, setMinutes] = useState(String(budget.time_ms ? budget.time_ms / MINUTE : ""));
  const [cost, setCost] = useState(String(budget.cost ?? ""));

  async function save(): Promise<void> {
    await api.put(path`/api/threads/${budget.thread_id}/budget`, {
      turns: turns ? Number(turns) : null,
      time_ms: minutes ? Math.round(Number(minutes) * MINUTE) : null,
      cost: cost ? Number(cost) : null,
    });
    onSaved();
  }

  const shared = { type: "number", placeholder: t("No limit") } as const;
  return (
    <FormDialog title={t("Budget")} submit={t("Save")} onSubmit={save} onClose={onClose}>
      <p class="muted">{t("When this thread and its tasks reach a limit, it pauses and asks you.")}</p>
      <div class="columns">
        <TextField {...shared} label={t("Turns")} value={turns} onChange={setTurns} autofocus />
        <TextField {...shared} label={t("Minutes of work")} value={minutes} onChange={setMinutes} />
        <TextField {...shared} label={t("Reported cost")} value={cost} onChange={setCost} />
      </div>
    </FormDialog>
  );
}
