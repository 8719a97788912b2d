import { GitBranch } from "lucide-preact";
import type { VNode } from "preact";
import type { WorktreeView } from "../../team/worktrees/views.ts";
import { t } from "../core/i18n.ts";
import { openDialog } from "../ui/dialog.tsx";
import { lazy } from "../ui/lazy.tsx";
import { Badge } from "../ui/states.tsx";

const ChangesDialog = lazy(async () => (await import("./changes.tsx")).ChangesDialog);

export function WorktreeRow({ worktree, hint }: { worktree: WorktreeView; hint: string }): VNode {
  const { handle, status, conflicts } = worktree;
  const ended = { open: "", merged: t("Merged"), discarded: t("Discarded"), removed: t("No changes") }[status];
  return (
    <button
      type="button"
      class="panel-row"
      aria-label={ended ? undefined : t("Review changes of {name}", { name: handle })}
      disabled={status !== "open"}
      onClick={() => openDialog((close) => <ChangesDialog worktree={worktree} onClose={close} />)}
    >
      <GitBranch />
      <span class="grow">
        {handle}
        <span class="hint clip">{hint}</span>
      </span>
      {ended && <Badge tone={status === "merged" ? "good" : undefined}>{ended}</Badge>}
      {!ended && (
        <Badge tone={conflicts.length ? "bad" : "accent"}>{conflicts.length ? t("Conflict") : t("Review")}</Badge>
      )}
    </button>
  );
}
