import { FileText, SquareSlash, Users } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { api, path } from "../core/api.ts";
import { fold } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { openAddAgent } from "../people/open.tsx";
import { presenceNames } from "../state/labels.ts";
import { adapterOf, readyAdapters } from "../state/team.ts";
import type { Room } from "../thread/room.ts";
import { Avatar } from "../ui/avatar.tsx";
import { draftOf } from "./draft.ts";

export interface Suggestion {
  icon: ComponentChildren;
  label: string;
  hint?: string;
  /** Replaces what has been typed of it. */
  insert: string;
  run?(): unknown;
}

const MENTION = /(?<![\w@/])[@＠]([^\s@＠`]*)$/;
const COMMAND = /^\s*((?:[@＠]\S+\s+)*)\/([\w:.-]*)$/;
const SHOWN = 30;

/** Those that hold what was typed, with its equal first and then the ones that start with it. */
function matching(suggestions: Suggestion[], typed: string): Suggestion[] {
  const at = ({ label }: Suggestion): number => fold(label).indexOf(fold(typed));
  const rank = (each: Suggestion): number => (fold(each.label).replace(/^\//, "") === fold(typed) ? -1 : at(each));
  return suggestions.filter((each) => at(each) >= 0).sort((a, b) => rank(a) - rank(b));
}

function people({ participants, seats }: Room): Suggestion[] {
  const present = participants.value.map(({ id, handle, emoji, status }): Suggestion => {
    const seat = seats.value.find((each) => each.id === id);
    const icon = <Avatar handle={handle} emoji={emoji} adapter={adapterOf(seat?.adapter)} />;
    return { icon, label: handle, hint: presenceNames()[seat?.status ?? status], insert: `@${handle} ` };
  });
  const absent = readyAdapters.value
    .filter(({ id }) => !present.some(({ label }) => fold(label) === fold(id)))
    .map((adapter) => ({
      icon: <Avatar handle={adapter.id} adapter={adapter} />,
      label: adapter.id,
      hint: t("Add {name} to this thread", { name: adapter.name }),
      insert: `@${adapter.id} `,
    }));
  const all = { icon: <Users />, label: "all", hint: t("Everyone in this thread"), insert: "@all " };
  return [...present, ...(present.length > 1 ? [all] : []), ...absent];
}

function commands(room: Room, mentions: string): Suggestion[] {
  const icon = <SquareSlash />;
  const named = fold(mentions).split(/[@\s]+/);
  const ofSeats = room.seats.value
    .filter(({ handle }) => !mentions || named.includes(fold(handle)))
    .flatMap(({ handle, is_lead, commands }) =>
      commands.map(({ name, description, hint }) => {
        const label = `/${name.replace(/^\//, "")}`;
        const insert = `${mentions || is_lead ? "" : `@${handle} `}${label} `;
        return { icon, label, hint: [`@${handle}`, hint, description].filter(Boolean).join(" · "), insert };
      }),
    );
  const draft = draftOf(room.id);
  const own = [
    { label: "/add", hint: t("Add an agent"), run: () => openAddAgent(room) },
    { label: "/stop", hint: t("Stop all"), run: () => api.post(`${room.url}/stop`) },
    {
      label: "/note",
      hint: t("Write a note that no agent sees"),
      run: () => (draft.value = { ...draft.value, isNote: true }),
    },
  ];
  return [...(mentions ? [] : own.map((each) => ({ ...each, icon, insert: "" }))), ...ofSeats];
}

/** What could complete the text before the caret, and how many characters of it a suggestion replaces. */
export function useSuggestions(room: Room, before: string): { suggestions: Suggestion[]; length: number } {
  const name = before.slice(-300).match(MENTION)?.[1];
  const [, mentions = "", command] = before.slice(0, 300).match(COMMAND) ?? [];
  const found = useResource<string[]>(name ? room.url + path`/files?q=${name}` : undefined).data;
  // The last answer stands in while the next is on its way, so that the list does not flicker.
  const files = useRef<string[]>([]);
  files.current = name ? (found ?? files.current.filter((file) => fold(file).includes(fold(name)))) : [];

  if (command !== undefined) {
    return { suggestions: matching(commands(room, mentions), command), length: command.length + 1 };
  }
  if (name === undefined) return { suggestions: [], length: 0 };
  // As code, a path is never taken for a mention or for emphasis.
  const paths = files.current.map((file) => ({ icon: <FileText />, label: file, insert: `\`${file}\` ` }));
  return { suggestions: [...matching(people(room), name), ...paths].slice(0, SHOWN), length: name.length + 1 };
}
