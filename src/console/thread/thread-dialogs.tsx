import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Administration } from "../../bus/administration.ts";
import type { ThreadView } from "../../bus/threads.ts";
import { api, path } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { FolderPicker } from "../people/folder-picker.tsx";
import { FormDialog } from "../ui/dialog.tsx";
import { Check, TextField } from "../ui/fields.tsx";
import { Loaded } from "../ui/states.tsx";

interface Props {
  thread: ThreadView;
  onClose(): void;
}

type Coordination = ReturnType<Administration["settings"]>;

export function ThreadSettings({ thread, onClose }: Props): VNode {
  const url = path`/api/threads/${thread.id}`;
  const stored = useResource<Coordination>(`${url}/settings`);
  const [topic, setTopic] = useState(thread.topic);
  const [workspace, setWorkspace] = useState(thread.workspace ?? "");
  const [prompt, setPrompt] = useState(thread.system_prompt ?? "");
  const [isCoordinated, setCoordinated] = useState<boolean>();
  const [nudgeAfter, setNudgeAfter] = useState<string>();
  const [switchAfter, setSwitchAfter] = useState<string>();

  async function save(): Promise<void> {
    // A folder that has since been removed must not stand in the way of other changes.
    const moved = workspace !== (thread.workspace ?? "") && { workspace: workspace.trim() || null };
    await api.patch(url, { topic, system_prompt: prompt || null, ...moved });
    await api.post(`${url}/settings`, {
      auto_administrator_enabled: isCoordinated,
      timeout_seconds: nudgeAfter && Number(nudgeAfter),
      switch_timeout_seconds: switchAfter && Number(switchAfter),
    });
  }

  return (
    <FormDialog title={t("Thread settings")} submit={t("Save")} onSubmit={save} onClose={onClose}>
      <TextField label={t("Topic")} value={topic} onChange={setTopic} required autofocus />
      <FolderPicker label={t("Folder")} value={workspace} onChange={setWorkspace} />
      <TextField label={t("Instructions for every agent")} rows={4} value={prompt} onChange={setPrompt} />
      <Loaded of={stored}>
        {({ auto_administrator_enabled, timeout_seconds, switch_timeout_seconds }) => (
          <>
            <Check
              label={t("Step in when every connected agent is waiting")}
              hint={t("Parley prompts the administrator, or asks you to replace one that is offline.")}
              checked={isCoordinated ?? auto_administrator_enabled}
              onChange={setCoordinated}
            />
            <div class="columns">
              <TextField
                type="number"
                required
                label={t("Prompt after (seconds)")}
                value={nudgeAfter ?? String(timeout_seconds)}
                onChange={setNudgeAfter}
              />
              <TextField
                type="number"
                required
                label={t("Replace after (seconds)")}
                value={switchAfter ?? String(switch_timeout_seconds)}
                onChange={setSwitchAfter}
              />
            </div>
          </>
        )}
      </Loaded>
    </FormDialog>
  );
}

export function CloseDialog({ thread, onClose }: Props): VNode {
  const [summary, setSummary] = useState(thread.summary ?? "");
  const close = (): Promise<unknown> =>
    api.post(path`/api/threads/${thread.id}/close`, { summary: summary || undefined });
  return (
    <FormDialog title={t("Close this thread")} submit={t("Close thread")} onSubmit={close} onClose={onClose}>
      <p class="muted">{t("Its agents stop, and it takes no more messages until you reopen it.")}</p>
      <TextField
        label={t("Summary")}
        placeholder={t("Optional")}
        rows={4}
        value={summary}
        onChange={setSummary}
        autofocus
      />
    </FormDialog>
  );
}
