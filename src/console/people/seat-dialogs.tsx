import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { TemplateSeat } from "../../store/schema/bus.ts";
import type { SeatView } from "../../team/views.ts";
import { api, path } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { choicesOf, policyHints, policyNames } from "../state/labels.ts";
import type { Room } from "../thread/room.ts";
import { Snippet } from "../ui/copy.tsx";
import { FormDialog } from "../ui/dialog.tsx";
import { Check, Select, TextField } from "../ui/fields.tsx";
import { FolderPicker } from "./folder-picker.tsx";
import { TeamEditor } from "./team-editor.tsx";

export function AddAgentDialog({ room, onClose }: { room: Room; onClose(): void }): VNode {
  const [seats, setSeats] = useState<TemplateSeat[]>([]);
  const [workspace, setWorkspace] = useState("");
  const thread = room.thread.value;

  async function add(): Promise<void> {
    for (const [at, seat] of seats.entries()) {
      await api.post(`${room.url}/seats`, { ...seat, workspace: workspace.trim() || undefined });
      // After a refusal, the form holds only those that are not seated yet.
      setSeats(seats.slice(at + 1));
    }
  }

  return (
    <FormDialog title={t("Add an agent")} size="large" submit={t("Add")} onSubmit={add} onClose={onClose}>
      <TeamEditor seats={seats} onChange={setSeats} />
      {seats.length > 0 && (
        <FolderPicker
          label={t("Folder")}
          hint={thread?.workspace ? t("Leave it empty to use the thread's.") : undefined}
          value={workspace}
          onChange={setWorkspace}
        />
      )}
      <div class="stack tight">
        <p class="muted">{t("Or tell an agent in your IDE:")}</p>
        <Snippet
          text={t("Join the Parley thread with the id {id} using bus_connect, and keep waiting for messages.", {
            id: room.id,
          })}
        />
      </div>
    </FormDialog>
  );
}

export function SeatDialog({ seat, onClose }: { seat: SeatView; onClose(): void }): VNode {
  const [role, setRole] = useState(seat.role ?? "");
  const [permissions, setPermissions] = useState(seat.permissions);
  const [workspace, setWorkspace] = useState(seat.workspace ?? "");
  const [options, setOptions] = useState<Record<string, string | boolean>>({});
  const busTools = {
    connected: t("It has connected to Parley's tools."),
    not_connected: t("It has not connected to Parley's tools. It takes part all the same."),
    unsupported: t("It does not take Parley's tools. It takes part all the same."),
  };

  function save(): Promise<unknown> {
    const moved = workspace !== (seat.workspace ?? "") && { workspace: workspace.trim() || null };
    return api.patch(path`/api/seats/${seat.id}`, { role: role || null, permissions, options, ...moved });
  }

  return (
    <FormDialog title={`@${seat.handle}`} submit={t("Save")} onSubmit={save} onClose={onClose}>
      <TextField
        label={t("Role")}
        placeholder={t("Role, such as “Review every change”")}
        rows={3}
        value={role}
        onChange={setRole}
        autofocus
      />
      <Select
        label={t("Permissions")}
        hint={policyHints()[permissions]}
        value={permissions}
        options={choicesOf(policyNames())}
        onChange={setPermissions}
      />
      {!seat.worktree && <FolderPicker label={t("Folder")} value={workspace} onChange={setWorkspace} />}
      {seat.options.map(({ id, name, description, value, choices }) => {
        const shared = {
          label: name,
          hint: description,
          onChange: (picked: string | boolean) => setOptions({ ...options, [id]: picked }),
        };
        const current = options[id] ?? value;
        return choices ? (
          <Select
            key={id}
            {...shared}
            value={String(current)}
            options={choices.map((each) => ({ value: each.value, label: each.name }))}
          />
        ) : (
          <Check key={id} {...shared} checked={current === true} />
        );
      })}
      <p class="hint">{busTools[seat.bus_tools]}</p>
    </FormDialog>
  );
}
