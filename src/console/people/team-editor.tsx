import { Plus, X } from "lucide-preact";
import type { VNode } from "preact";
import type { TemplateSeat } from "../../store/schema/bus.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { choicesOf, type Policy, policyHints, policyNames } from "../state/labels.ts";
import { adapterOf, readyAdapters } from "../state/team.ts";
import { Avatar } from "../ui/avatar.tsx";
import { Button } from "../ui/button.tsx";
import { Check, Select, TextField } from "../ui/fields.tsx";
import { Notice } from "../ui/states.tsx";

interface SeatProps {
  seat: TemplateSeat;
  usualPolicy: Policy;
  onChange(seat: TemplateSeat): void;
  onRemove(): void;
}

function SeatEditor({ seat, usualPolicy, onChange, onRemove }: SeatProps): VNode {
  const adapter = adapterOf(seat.adapter);
  const name = adapter?.name ?? seat.adapter;
  const policy = seat.permissions ?? usualPolicy;
  const change = (changes: Partial<TemplateSeat>): void => onChange({ ...seat, ...changes });
  return (
    <fieldset class="seat-editor" aria-label={name}>
      <div class="row">
        <Avatar handle={seat.handle ?? seat.adapter} adapter={adapter} />
        <strong class="clip grow">{name}</strong>
        <Check
          label={t("Own worktree")}
          checked={seat.worktree ?? false}
          onChange={(worktree) => change({ worktree })}
        />
        <Button kind="ghost" small icon={X} label={t("Remove {name}", { name })} onClick={onRemove} />
      </div>
      <div class="seat-fields">
        <TextField
          hideLabel
          label={t("Handle")}
          placeholder={`@${seat.adapter}`}
          value={seat.handle ?? ""}
          onChange={(handle) => change({ handle: handle.replace(/^@/, "") || undefined })}
        />
        <TextField
          hideLabel
          label={t("Role")}
          placeholder={t("Role, such as “Review every change”")}
          value={seat.role ?? ""}
          onChange={(role) => change({ role: role || undefined })}
        />
        <Select
          hideLabel
          label={t("Permissions")}
          value={policy}
          options={choicesOf(policyNames())}
          onChange={(permissions) => change({ permissions })}
        />
      </div>
      {policy === "allow" && <p class="hint warn">{policyHints().allow}</p>}
    </fieldset>
  );
}

export function TeamEditor({
  seats,
  onChange,
}: {
  seats: TemplateSeat[];
  onChange(seats: TemplateSeat[]): void;
}): VNode {
  const usualPolicy = useResource<{ permissions: Policy }>("/api/settings").data?.permissions ?? "workspace";
  return (
    <fieldset class="field team-editor">
      <legend>{t("Agents")}</legend>
      {seats.map((seat, at) => (
        <SeatEditor
          key={at}
          seat={seat}
          usualPolicy={usualPolicy}
          onChange={(changed) => onChange(seats.with(at, changed))}
          onRemove={() => onChange(seats.toSpliced(at, 1))}
        />
      ))}
      <div class="row wrap">
        {readyAdapters.value.map(({ id, name }) => (
          <Button
            key={id}
            small
            icon={Plus}
            aria-label={t("Add {name}", { name })}
            onClick={() => onChange([...seats, { adapter: id }])}
          >
            <span class="clip">{name}</span>
          </Button>
        ))}
      </div>
      {!readyAdapters.value.length && (
        <Notice>
          {t("No agent is installed yet.")}{" "}
          <a class="link" href="/settings/agents">
            {t("Install an agent")}
          </a>
        </Notice>
      )}
    </fieldset>
  );
}
