import { GitBranch } from "lucide-preact";
import type { VNode } from "preact";
import type { WorktreeView } from "../../team/worktrees/views.ts";
import { t } from "../core/i18n.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { lazy } from "../ui/lazy.tsx";
import { Badge } from "../ui/states.tsx";

const ChangesDialog = lazy(async () => (await import("./changes.tsx")).ChangesDialog);

export function WorktreeRow({ worktree, hint }: { worktree: WorktreeView; hint: string }): VNode {
  const { handle, status, conflicts } = worktree;
  const ended = { open: "", merged: t("Merged"), discarded: t("Discarded"), removed: t("No changes") }[status];
  const review = (): void => openDialog((close) => <ChangesDialog worktree={worktree} onClose={close} />);
  return (
    <div class="panel-row">
      <GitBranch />
      <span class="grow">
        {handle} {!ended && conflicts.length > 0 && <Badge tone="bad">{t("Conflict")}</Badge>}
        <span class="hint clip">{hint}</span>
      </span>
      {ended ? (
        <Badge tone={status === "merged" ? "good" : undefined}>{ended}</Badge>
      ) : (
        <Button small aria-label={t("Review changes of {name}", { name: handle })} onClick={review}>
          {t("Review")}
        </Button>
      )}
    </div>
  );
}
