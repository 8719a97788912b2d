import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { TemplateView } from "../../bus/templates.ts";
import { api } from "../core/api.ts";
import { fold } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { type Resource, useResource } from "../core/resource.ts";
import { FormDialog, openDialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/fields.tsx";
import { toast } from "../ui/toast.tsx";
import { TeamEditor } from "./team-editor.tsx";

export const useTemplates = (): Resource<TemplateView[]> =>
  useResource("/api/templates", ({ type }) => type === "template.changed");

function TemplateDialog({ from, onClose }: { from: Partial<TemplateView>; onClose(): void }): VNode {
  const [name, setName] = useState("");
  const [description, setDescription] = useState(from.description ?? "");
  const [prompt, setPrompt] = useState(from.system_prompt ?? "");
  const [seats, setSeats] = useState(from.seats ?? []);
  const id =
    fold(name)
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-") ?? name;

  async function save(): Promise<void> {
    await api.post("/api/templates", {
      id,
      name,
      description,
      system_prompt: prompt,
      seats,
      default_metadata: from.default_metadata ?? undefined,
    });
    toast(t("Saved"));
  }

  return (
    <FormDialog title={t("New template")} size="large" submit={t("Save")} onSubmit={save} onClose={onClose}>
      <TextField
        label={t("Name")}
        hint={id && t("Its id will be {id}.", { id })}
        maxLength={100}
        value={name}
        onChange={setName}
        required
        autofocus
      />
      <TextField label={t("Description")} placeholder={t("Optional")} value={description} onChange={setDescription} />
      <TextField
        label={t("Instructions for every agent")}
        placeholder={t("Optional")}
        rows={4}
        value={prompt}
        onChange={setPrompt}
      />
      <TeamEditor seats={seats} onChange={setSeats} />
    </FormDialog>
  );
}

export const openNewTemplate = (from: Partial<TemplateView> = {}): void =>
  openDialog((close) => <TemplateDialog from={from} onClose={close} />);
