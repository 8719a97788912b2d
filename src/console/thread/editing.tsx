import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { EditHistory } from "../../bus/edits.ts";
import type { MessageView } from "../../bus/message-view.ts";
import { api, path } from "../core/api.ts";
import { dateTimeOf } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { operatorName } from "../state/labels.ts";
import { FileDiff } from "../text/diff.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Form } from "../ui/fields.tsx";
import { isComposing } from "../ui/keys.ts";
import { Loaded } from "../ui/states.tsx";

export function MessageEditor({ message, onClose }: { message: MessageView; onClose(): void }): VNode {
  const [content, setContent] = useState(message.content);
  const area = useRef<HTMLTextAreaElement>(null);
  useEffect(() => area.current?.focus(), []);
  return (
    <Form
      onSubmit={() => api.put(path`/api/messages/${message.id}`, { content }).then(onClose)}
      actions={(isBusy) => (
        <>
          <Button small onClick={onClose}>
            {t("Cancel")}
          </Button>
          <Button small type="submit" kind="primary" busy={isBusy}>
            {t("Save")}
          </Button>
        </>
      )}
    >
      <textarea
        ref={area}
        class="input"
        aria-label={t("Edited text")}
        rows={Math.min(16, content.split("\n").length + 2)}
        value={content}
        onInput={(event) => setContent(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Escape" && !isComposing(event) && onClose()}
      />
    </Form>
  );
}

export function HistoryDialog({ id, onClose }: { id: string; onClose(): void }): VNode {
  const history = useResource<EditHistory>(path`/api/messages/${id}/history`);
  return (
    <Dialog title={t("Edit history")} size="large" onClose={onClose}>
      <Loaded of={history}>
        {({ edits, current_content }) => (
          <div class="stack">
            {edits
              .map(({ version, old_content, edited_by, created_at }, at) => {
                const title = `${edited_by === "operator" ? operatorName() : t("Its author")} · ${dateTimeOf(created_at)}`;
                const new_text = edits[at + 1]?.old_content ?? current_content;
                return <FileDiff key={version} diff={{ path: title, old_text: old_content, new_text }} />;
              })
              .reverse()}
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}
