import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { ThreadView } from "../../bus/threads.ts";
import type { TemplateSeat } from "../../store/schema/bus.ts";
import { BLANK, draftOf } from "../composer/draft.ts";
import { api, path } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { embedding, navigate, threadUrl } from "../core/router.ts";
import { remembered } from "../core/storage.ts";
import { readyAdapters } from "../state/team.ts";
import { recentWorkspaces } from "../state/threads.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Select, TextField } from "../ui/fields.tsx";
import { attempt } from "../ui/toast.tsx";
import { FolderPicker } from "./folder-picker.tsx";
import type { ThreadStart } from "./open.tsx";
import { TeamEditor } from "./team-editor.tsx";
import { openNewTemplate, useTemplates } from "./template-dialog.tsx";

const TOPIC_LENGTH = 80;

/** It outlives the dialog, which Escape or a link to the agents closes. */
const firstMessage = remembered("first-message", "");

function topicOf(message: string): string {
  const line = message.trim().split("\n")[0] ?? "";
  return line.length > TOPIC_LENGTH ? `${line.slice(0, TOPIC_LENGTH).toWellFormed()}…` : line;
}

export function NewThreadDialog({ start, onClose }: { start: ThreadStart; onClose(): void }): VNode {
  const templates = useTemplates().data ?? [];
  const message = firstMessage.value;
  const [topic, setTopic] = useState("");
  const [chosen, setWorkspace] = useState(start.workspace ?? embedding.get("workspace"));
  // The threads may still be on their way. Once it is shown, the suggestion must not change under the person.
  const latest = useRef<string>(undefined);
  latest.current ??= recentWorkspaces.value[0];
  const workspace = chosen ?? latest.current ?? "";
  const [templateId, setTemplateId] = useState(start.template ?? "");
  /** Undefined while the team is the template's. */
  const [ownSeats, setOwnSeats] = useState<TemplateSeat[] | undefined>(
    start.adapter ? [{ adapter: start.adapter }] : undefined,
  );
  const template = templates.find(({ id }) => id === templateId);
  const seats = ownSeats ?? template?.seats ?? [];

  function pickTemplate(id: string): void {
    setTemplateId(id);
    if (templates.find((each) => each.id === id)?.seats.length) setOwnSeats(undefined);
  }

  async function create(): Promise<void> {
    // A template seats its own team, so with a changed team only its texts are used.
    const basis =
      ownSeats && template?.seats.length
        ? { system_prompt: template.system_prompt ?? undefined, metadata: template.default_metadata ?? undefined }
        : { template: template?.id };
    const { id } = await api.post<ThreadView>("/api/threads", {
      topic: topic.trim() || topicOf(message) || t("New thread"),
      workspace: workspace.trim() || undefined,
      ...basis,
    });
    // The thread exists now. If the rest fails, the message is waiting in its composer.
    const draft = draftOf(id);
    draft.value = { ...BLANK, text: message };
    firstMessage.value = "";
    await attempt(async () => {
      for (const seat of ownSeats ?? []) await api.post(path`/api/threads/${id}/seats`, seat);
      if (message.trim()) await api.post(path`/api/threads/${id}/messages`, { content: message });
      draft.value = BLANK;
    });
    navigate(threadUrl(id));
  }

  const options = [{ value: "", label: t("None") }, ...templates.map(({ id, name }) => ({ value: id, label: name }))];
  return (
    <FormDialog title={t("New thread")} size="large" submit={t("Start")} onSubmit={create} onClose={onClose}>
      <TextField
        label={t("First message")}
        placeholder={t("What should the team do?")}
        rows={3}
        value={message}
        onChange={(text) => (firstMessage.value = text)}
        autofocus
      />
      <div class="columns">
        <TextField
          label={t("Topic")}
          placeholder={topicOf(message) || t("Optional")}
          value={topic}
          onChange={setTopic}
        />
        <Select
          label={t("Template")}
          hint={template?.description}
          value={templateId}
          options={options}
          onChange={pickTemplate}
        />
      </div>
      <FolderPicker label={t("Folder")} value={workspace} onChange={setWorkspace} />
      <TeamEditor seats={seats} onChange={setOwnSeats} />
      {!seats.length && readyAdapters.value.length > 0 && (
        <p class="hint">{t("Add an agent, or nobody answers until you mention one.")}</p>
      )}
      {ownSeats && ownSeats.length > 1 && (
        <p class="hint">
          {t("The first agent is the lead: it answers when you address nobody.")}{" "}
          <button type="button" class="link" onClick={() => openNewTemplate({ ...template, seats })}>
            {t("Save this team as a template")}
          </button>
        </p>
      )}
    </FormDialog>
  );
}
