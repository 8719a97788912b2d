import {
  Bot,
  Inbox,
  Keyboard,
  type LucideIcon,
  Moon,
  ScrollText,
  Search,
  Square,
  SquarePen,
  Sun,
  Trash,
} from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ThreadPage } from "../../bus/thread-list.ts";
import type { ThreadView } from "../../bus/threads.ts";
import { api, path } from "../core/api.ts";
import { baseName, fold } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { navigate, threadUrl } from "../core/router.ts";
import { isOperator } from "../core/session.ts";
import { isDark, themeChoice } from "../core/theme.ts";
import { openAddAgent, openNewThread } from "../people/open.tsx";
import { settingsPages } from "../settings/settings.tsx";
import { openShortcuts } from "../shortcuts.tsx";
import { ThreadMark } from "../sidebar/thread-list.tsx";
import { knownThread, listedThreads } from "../state/threads.ts";
import { threadActions } from "../thread/thread-menu.tsx";
import { currentRoom } from "../thread/thread-page.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { isComposing, MODIFIER, step } from "../ui/keys.ts";
import { type Option, Options } from "../ui/options.tsx";
import { attempt } from "../ui/toast.tsx";

interface Entry extends Option {
  run(): unknown;
}

const SHOWN_THREADS = 8;

const entry = (Icon: LucideIcon | undefined, label: string, run: () => unknown, hint?: string): Entry => ({
  icon: Icon && <Icon />,
  label,
  run,
  hint,
});
const page = (Icon: LucideIcon, label: string, to: string, hint?: string): Entry =>
  entry(Icon, label, () => navigate(to), hint);

function commands(): Entry[] {
  const room = currentRoom.value;
  const thread = room?.thread.value;
  const here = t("This thread");
  const forOperator = (...entries: Entry[]): Entry[] => (isOperator.value ? entries : []);
  return [
    ...forOperator(
      entry(SquarePen, t("New thread"), () => openNewThread()),
      page(Inbox, t("Needs you"), "/needs-you"),
    ),
    ...(room
      ? forOperator(
          entry(Bot, t("Add an agent"), () => openAddAgent(room), here),
          entry(Square, t("Stop all"), () => api.post(`${room.url}/stop`), here),
        )
      : []),
    ...(thread ? threadActions(thread).map(({ icon, label, run }) => entry(icon, label, run, here)) : []),
    isDark.value
      ? entry(Sun, t("Use the light theme"), () => (themeChoice.value = "light"))
      : entry(Moon, t("Use the dark theme"), () => (themeChoice.value = "dark")),
    ...settingsPages().map(({ id, icon, label }) => page(icon, label(), `/settings/${id}`, t("Settings"))),
    ...forOperator(page(ScrollText, t("Log"), "/log"), page(Trash, t("Trash"), "/trash")),
    entry(Keyboard, t("Shortcuts"), openShortcuts),
  ];
}

export function Palette({ onClose }: { onClose(): void }): VNode {
  const [text, setText] = useState("");
  const [chosen, setChosen] = useState(0);
  const typed = text.trim();
  const matches = (label: string): boolean =>
    fold(typed)
      .split(/\s+/)
      .every((word) => fold(label).includes(word));
  const found = useResource<ThreadPage<ThreadView>>(
    typed ? path`/api/threads?topic=${typed}&order=activity&include_archived=true&limit=${SHOWN_THREADS}` : undefined,
  );
  const known = listedThreads.value
    .filter(({ id, topic }) => matches(topic) && (typed || id !== currentRoom.value?.id))
    .slice(0, typed ? SHOWN_THREADS : 4);
  const asEntry = (thread: ThreadView): Entry => ({
    icon: <ThreadMark thread={thread} />,
    label: thread.topic,
    hint: thread.parent_id ? knownThread(thread.parent_id)?.topic : baseName(thread.workspace ?? ""),
    run: () => navigate(threadUrl(thread.id)),
  });
  // What the bus finds comes late, so it goes below what can already be chosen.
  const entries = [
    ...known.map(asEntry),
    ...commands().filter(({ label, hint = "" }) => matches(`${label} ${hint}`)),
    ...(found.data?.threads ?? []).filter(({ id }) => !known.some((each) => each.id === id)).map(asEntry),
    ...(typed ? [page(Search, t("Search messages for “{text}”", { text: typed }), path`/search?q=${typed}`)] : []),
  ];
  const active = Math.min(chosen, entries.length - 1);

  function pick({ run }: Entry): void {
    onClose();
    void attempt(run);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event)) return;
    const next = step(event.key, active, entries.length);
    if (next !== undefined) setChosen(next);
    else if (event.key === "Enter") pick(entries[active] as Entry);
    else return;
    event.preventDefault();
  }

  return (
    <Dialog title={t("Command palette")} bare onClose={onClose}>
      <input
        class="palette-input"
        role="combobox"
        aria-expanded="true"
        aria-controls="palette"
        aria-activedescendant={`palette-${active}`}
        aria-label={t("Go to a thread, or run a command")}
        placeholder={t("Go to a thread, or run a command")}
        value={text}
        onInput={(event) => {
          setText(event.currentTarget.value);
          setChosen(0);
        }}
        onKeyDown={onKeyDown}
      />
      <Options id="palette" label={t("Suggestions")} items={entries} active={active} onPick={pick} />
    </Dialog>
  );
}

export function ShortcutsDialog({ onClose }: { onClose(): void }): VNode {
  const shortcuts = [
    [t("Command palette"), `${MODIFIER}K`],
    [t("Previous or next thread"), "Alt ↑", "Alt ↓"],
    [t("New thread"), "C"],
    [t("Search"), "/"],
    [t("Needs you"), "N"],
    [t("Go to the decision in this thread"), "D"],
    [t("Answer a decision"), "1", "2", "3"],
    [t("Go to the message box"), "M"],
    [t("Leave the message box"), "Esc"],
    [t("New line"), "Shift Enter"],
    [t("Submit a form"), `${MODIFIER}Enter`],
  ];
  return (
    <Dialog title={t("Shortcuts")} size="small" onClose={onClose}>
      <ul class="stack tight">
        {shortcuts.map(([name, ...keys]) => (
          <li key={name} class="row">
            <span class="grow">{name}</span>
            {keys.map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
