import {
  BellRing,
  Cpu,
  Crown,
  type LucideIcon,
  RotateCw,
  Route,
  Settings2,
  Shield,
  Square,
  UserX,
} from "lucide-preact";
import type { VNode } from "preact";
import type { ParticipantView } from "../../bus/participants.ts";
import type { SeatView } from "../../team/views.ts";
import { ContextUse } from "../card/steps.tsx";
import { api, path } from "../core/api.ts";
import { duration, money } from "../core/format.ts";
import { plural, t } from "../core/i18n.ts";
import { isOperator } from "../core/session.ts";
import { choicesOf, policyNames, presenceNames } from "../state/labels.ts";
import { adapterOf, isBusy } from "../state/team.ts";
import type { Room } from "../thread/room.ts";
import { Avatar, Handle } from "../ui/avatar.tsx";
import { Button } from "../ui/button.tsx";
import { confirmThen } from "../ui/dialog.tsx";
import { Menu, type MenuItem } from "../ui/menu.tsx";
import { Badge } from "../ui/states.tsx";
import { openSeat } from "./open.tsx";

const seatUrl = ({ id }: SeatView): string => path`/api/seats/${id}`;

export const spending = (turns: number, ms: number, cost: SeatView["totals"]["cost"]): string =>
  [plural(turns, "{count} turn", "{count} turns"), duration(ms), cost && money(cost)].filter(Boolean).join(" · ");

interface PickerProps {
  icon: LucideIcon;
  name: string;
  value: unknown;
  choices: { value: string; label: string }[];
  onPick(value: string): unknown;
}

function Picker({ icon, name, value, choices, onPick }: PickerProps): VNode {
  const shown = choices.find((choice) => choice.value === value)?.label ?? String(value);
  const items = choices.map((choice) => ({
    label: choice.label,
    checked: choice.value === value,
    run: () => onPick(choice.value),
  }));
  return (
    <Menu class="chip" icon={icon} label={`${name}: ${shown}`} items={items}>
      <span class="clip">{shown}</span>
    </Menu>
  );
}

function SeatDetails({ seat }: { seat: SeatView }): VNode {
  const { turns, time_ms, cost } = seat.totals;
  const change = (body: object): Promise<unknown> => api.patch(seatUrl(seat), body);
  return (
    <div class="participant-details">
      {seat.role && <p class="hint role">{seat.role}</p>}
      <div class="chips">
        <Picker
          icon={Shield}
          name={t("Permissions")}
          value={seat.permissions}
          choices={choicesOf(policyNames())}
          onPick={(permissions) => change({ permissions })}
        />
        {seat.options
          .filter(({ id }) => id === "mode" || id === "model")
          .map(({ id, name, value, choices = [] }) => (
            <Picker
              key={id}
              icon={id === "model" ? Cpu : Route}
              name={name}
              value={value}
              choices={choices.map((choice) => ({ value: choice.value, label: choice.name }))}
              onPick={(picked) => change({ options: { [id]: picked } })}
            />
          ))}
      </div>
      {turns > 0 && <p class="hint">{spending(turns, time_ms, cost)}</p>}
      <ContextUse usage={seat.usage} />
    </div>
  );
}

function seatActions(seat: SeatView): (MenuItem | false)[] {
  const question = {
    title: t("Remove {name}", { name: seat.handle }),
    text: t("Its program stops. Its messages, and any work that is not merged, stay."),
    submit: t("Remove"),
  };
  return [
    { label: t("Settings"), icon: Settings2, run: () => openSeat(seat) },
    !seat.is_lead && { label: t("Make lead"), icon: Crown, run: () => api.patch(seatUrl(seat), { lead: true }) },
    seat.status === "failed" && { label: t("Retry"), icon: RotateCw, run: () => api.post(`${seatUrl(seat)}/retry`) },
    {
      label: t("Remove"),
      icon: UserX,
      danger: true,
      divided: true,
      run: () => confirmThen(question, () => api.delete(seatUrl(seat))),
    },
  ];
}

function agentActions(room: Room, { id, is_administrator }: ParticipantView): MenuItem[] {
  const decide = (action: string) => () => api.post(`${room.url}/admin/decision`, { action, candidate_admin_id: id });
  return [
    is_administrator
      ? { label: t("Prompt to carry on"), icon: BellRing, run: decide("takeover") }
      : { label: t("Make administrator"), icon: Crown, run: decide("switch") },
    { label: t("Kick"), icon: UserX, danger: true, run: () => api.post(path`/api/agents/${id}/kick`) },
  ];
}

export function Participant({ room, participant }: { room: Room; participant: ParticipantView }): VNode {
  const { id, handle, emoji, ide, model, description, is_administrator } = participant;
  const seat = room.seats.value.find((each) => each.id === id);
  const adapter = adapterOf(seat?.adapter);
  const status = seat?.status ?? participant.status;
  const program = seat ? (adapter?.name ?? seat.adapter) : [ide, model].filter(Boolean).join(" · ");
  return (
    <li class="participant">
      <Avatar handle={handle} emoji={emoji} adapter={adapter} presence={status} />
      <div class="grow">
        <div class="row">
          <span class="clip">
            <Handle name={handle} />
          </span>
          {seat?.is_lead && <Badge title={t("Answers your messages that address nobody")}>{t("Lead")}</Badge>}
          {is_administrator && <Badge>{t("Admin")}</Badge>}
        </div>
        <p class="hint clip" title={description || program}>
          <span class={status === "blocked" ? "warn" : status === "failed" ? "bad" : undefined}>
            {presenceNames()[status]}
          </span>{" "}
          · {program}
        </p>
      </div>
      <div class="participant-actions">
        {seat && isBusy(seat) && (
          <Button
            kind="ghost"
            small
            icon={Square}
            label={t("Stop {name}", { name: handle })}
            onClick={() => api.post(`${seatUrl(seat)}/cancel`)}
          />
        )}
        {isOperator.value && (
          <Menu
            small
            label={t("Actions for {name}", { name: handle })}
            items={seat ? seatActions(seat) : agentActions(room, participant)}
          />
        )}
      </div>
      {seat && <SeatDetails seat={seat} />}
    </li>
  );
}
