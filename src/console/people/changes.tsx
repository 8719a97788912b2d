import { GitMerge, Undo2 } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ChangedFile, Changes, WorktreeView } from "../../team/worktrees/views.ts";
import { ApiError, api, path } from "../core/api.ts";
import { baseName } from "../core/format.ts";
import { plural, t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { Counts, Patch } from "../text/diff.tsx";
import { Button } from "../ui/button.tsx";
import { confirmThen, Dialog } from "../ui/dialog.tsx";
import { Form } from "../ui/fields.tsx";
import { Fold } from "../ui/fold.tsx";
import { Badge, Loaded, Notice } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";

const OPEN_FILES = 12;

function FileChanges({ url, file }: { url: string; file: ChangedFile }): VNode {
  const alone = useResource<Changes>(
    file.patch === null && !file.binary ? url + path`/changes?path=${file.path}` : undefined,
  );
  const show = ({ patch, truncated, binary }: ChangedFile): VNode => (
    <>
      {patch ? (
        <Patch patch={patch} />
      ) : (
        <p class="hint">{binary ? t("Binary, or too large to compare.") : t("No lines changed.")}</p>
      )}
      {truncated && <p class="hint">{t("This is only the start of the changes.")}</p>}
    </>
  );
  return file.patch !== null || file.binary ? (
    show(file)
  ) : (
    <Loaded of={alone}>{({ files }) => show(files[0] ?? file)}</Loaded>
  );
}

function FileList({ url, changes }: { url: string; changes: Changes }): VNode {
  const { files, total_files, additions, deletions, left_out } = changes;
  const names = { added: t("Added"), deleted: t("Deleted"), renamed: t("Renamed"), modified: "" };
  return (
    <>
      <p class="row">
        {plural(total_files, "{count} file changed", "{count} files changed")}{" "}
        <Counts added={additions} removed={deletions} />
      </p>
      {left_out.length > 0 && (
        <Notice tone="warn">
          {t("Merge does not take these, so the worktree stays until you discard it: {files}", {
            files: left_out.join(", "),
          })}
        </Notice>
      )}
      {files.map((file, at) => (
        <Fold
          key={file.path}
          class="file"
          startOpen={at < OPEN_FILES}
          summary={
            <>
              <span class="mono grow">{file.old_path ? `${file.old_path} → ${file.path}` : file.path}</span>
              {names[file.status] && <Badge>{names[file.status]}</Badge>}
              <Counts added={file.additions} removed={file.deletions} />
            </>
          }
        >
          {() => <FileChanges url={url} file={file} />}
        </Fold>
      ))}
      {total_files > files.length && (
        <p class="hint">{t("Only the first {count} files are listed.", { count: files.length })}</p>
      )}
    </>
  );
}

export function ChangesDialog({ worktree, onClose }: { worktree: WorktreeView; onClose(): void }): VNode {
  const { id, handle, seat_id, branch, base, repository, has_seat } = worktree;
  const url = path`/api/worktrees/${id}`;
  const changes = useResource<Changes>(
    `${url}/changes`,
    ({ type, payload }) => type === "turn.ended" && payload.seat_id === seat_id,
  );
  const [conflicts, setConflicts] = useState(worktree.conflicts);

  async function finish(action: string, news: string): Promise<void> {
    await api.post(`${url}/${action}`);
    onClose();
    toast(news);
  }

  async function merge(): Promise<void> {
    try {
      const { status } = await api.post<WorktreeView>(`${url}/merge`);
      onClose();
      toast(
        status === "open" ? t("Merged. The worktree stays, since it holds files that were not merged.") : t("Merged"),
      );
    } catch (error) {
      if (!(error instanceof ApiError && Array.isArray(error.body.conflicts))) throw error;
      setConflicts(error.body.conflicts);
    }
  }

  const question = {
    title: t("Discard these changes?"),
    text: t("The worktree and the branch {branch} are deleted. This cannot be undone.", { branch }),
    submit: t("Discard"),
  };
  const actions = (isBusy: boolean): VNode => (
    <>
      {conflicts.length > 0 && (
        <Notice tone="bad">
          {t("Nothing was merged, because both sides changed {files}.", { files: conflicts.join(", ") })}
        </Notice>
      )}
      <Button onClick={() => confirmThen(question, () => finish("discard", t("Discarded")))}>{t("Discard")}</Button>
      {conflicts.length > 0 && has_seat && (
        <Button icon={Undo2} onClick={() => finish("hand-back", t("Handed back to {name}", { name: handle }))}>
          {t("Hand back")}
        </Button>
      )}
      <Button type="submit" kind="primary" icon={GitMerge} busy={isBusy} disabled={changes.data?.total_files === 0}>
        {t("Merge")}
      </Button>
    </>
  );
  return (
    <Dialog title={t("Changes of {name}", { name: handle })} size="full" onClose={onClose}>
      <Form onSubmit={merge} actions={actions}>
        <p class="muted mono">
          {branch} → {base ?? baseName(repository)}
        </p>
        <Loaded of={changes}>{(loaded) => <FileList url={url} changes={loaded} />}</Loaded>
      </Form>
    </Dialog>
  );
}
