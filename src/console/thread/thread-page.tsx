import { computed, signal } from "@preact/signals";
import { CornerLeftUp, Folder, MessageSquareOff, Square, Users } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ThreadView } from "../../bus/threads.ts";
import { Composer } from "../composer/composer.tsx";
import { ApiError, api } from "../core/api.ts";
import { baseName } from "../core/format.ts";
import { plural, t } from "../core/i18n.ts";
import { navigate, place, threadUrl } from "../core/router.ts";
import { isOperator } from "../core/session.ts";
import { remembered } from "../core/storage.ts";
import { DecisionList } from "../decisions/decision-list.tsx";
import { SignInNotice } from "../pages/sign-in.tsx";
import { TeamPanel } from "../people/panel.tsx";
import { decisions } from "../state/decisions.ts";
import { busySeats } from "../state/team.ts";
import { hasEnded, isWithin } from "../state/threads.ts";
import { Button } from "../ui/button.tsx";
import { isTouch } from "../ui/keys.ts";
import { Menu } from "../ui/menu.tsx";
import { PageBar } from "../ui/page.tsx";
import { Empty, Failed, Loading, Notice } from "../ui/states.tsx";
import { Conversation, seqInAddress } from "./conversation.tsx";
import { openRoom, type Room } from "./room.ts";
import { openThreadSettings, StateMenu, threadActions } from "./thread-menu.tsx";

/** The thread on screen, for the palette. */
export const currentRoom = signal<Room | undefined>(undefined);

let wasShown = false;

/** False until the thread that the page was opened at can be shown. Reads that it does not need wait for that. */
export const isFirstPageShown = computed(() => {
  const [name, id] = place.value.parts;
  const messages = currentRoom.value?.messages;
  wasShown ||= name !== "threads" || !id || Boolean(messages?.loaded.value || messages?.error.value);
  return wasShown;
});

const wantsPanel = remembered("panel", true);
const roomy = matchMedia("(min-width: 1180px)");
const isRoomy = signal(roomy.matches);
roomy.addEventListener("change", () => (isRoomy.value = roomy.matches));

interface Props {
  room: Room;
  thread: ThreadView;
}

function StopAll({ room }: { room: Room }): VNode | null {
  if (!busySeats.value.some(({ thread_id }) => isWithin(thread_id, room.id))) return null;
  return (
    <Button small icon={Square} label={t("Stop all")} onClick={() => api.post(`${room.url}/stop`)}>
      <span class="wide-only">{t("Stop all")}</span>
    </Button>
  );
}

/** What waits for the person here, and the box to write in. */
function Dock({ room, thread }: Props): VNode {
  const open = decisions.value.filter(({ thread_id }) => isWithin(thread_id, room.id));
  const isArchived = thread.status === "archived";
  const reopen = (): Promise<unknown> =>
    isArchived ? api.post(`${room.url}/unarchive`) : api.post(`${room.url}/state`, { state: "discuss" });

  // A decision that is answered takes the focus with it. The keyboard goes on to the next one, if any.
  // After a click the focus goes to the message box, where a digit is only a digit.
  const dock = useRef<HTMLDivElement>(null);
  const focused = document.activeElement?.closest(".decision");
  const next = document.activeElement?.matches(":focus-visible")
    ? ".decision, .composer textarea"
    : ".composer textarea";
  useLayoutEffect(() => {
    if (focused?.isConnected === false && !isTouch) dock.current?.querySelector<HTMLElement>(next)?.focus();
  });

  return (
    <div class="dock" ref={dock}>
      {open.length > 1 && (
        <a class="link" href="/needs-you">
          {plural(open.length, "{count} decision waiting", "{count} decisions waiting")}
        </a>
      )}
      <div class="dock-decisions" aria-live="polite">
        <DecisionList list={open} threadId={room.id} />
      </div>
      {!isOperator.value && <SignInNotice />}
      {isOperator.value && !hasEnded(thread) && <Composer room={room} />}
      {isOperator.value && hasEnded(thread) && (
        <Notice>
          {isArchived ? t("This thread is archived.") : t("This thread is closed.")}{" "}
          <Button small onClick={reopen}>
            {isArchived ? t("Unarchive") : t("Reopen")}
          </Button>
        </Notice>
      )}
    </div>
  );
}

function Thread({ room, thread }: Props): VNode {
  const [isOverlaid, setOverlaid] = useState(false);
  const showsPanel = isRoomy.value ? wantsPanel.value : isOverlaid;
  function togglePanel(): void {
    if (isRoomy.value) wantsPanel.value = !showsPanel;
    else setOverlaid(!showsPanel);
  }
  const { parent_id, workspace } = thread;
  return (
    <>
      <PageBar title={thread.topic}>
        {parent_id && (
          <Button
            kind="ghost"
            small
            icon={CornerLeftUp}
            label={t("Go to the parent thread")}
            onClick={() => navigate(threadUrl(parent_id))}
          />
        )}
        <StateMenu thread={thread} />
        {isOperator.value && (
          <Button
            kind="ghost"
            small
            class="wide-only workspace"
            icon={Folder}
            title={workspace ?? undefined}
            onClick={() => openThreadSettings(thread)}
          >
            <span class="clip">{workspace ? baseName(workspace) : t("Choose a folder")}</span>
          </Button>
        )}
        <span class="grow" />
        <StopAll room={room} />
        <Button kind="ghost" icon={Users} label={t("Participants")} aria-pressed={showsPanel} onClick={togglePanel} />
        <Menu label={t("Thread actions")} items={threadActions(thread)} />
      </PageBar>
      <div class="thread">
        <div class="thread-main">
          <Conversation room={room} thread={thread} />
          <Dock room={room} thread={thread} />
        </div>
        {showsPanel && <TeamPanel room={room} />}
      </div>
    </>
  );
}

export function ThreadPage({ id }: { id: string }): VNode {
  const room = useMemo(() => openRoom(id, seqInAddress()), [id]);
  useEffect(() => {
    currentRoom.value = room;
    return () => {
      room.close();
      if (currentRoom.value === room) currentRoom.value = undefined;
    };
  }, [room]);
  const [thread, error] = [room.thread.value, room.record.error.value];

  if (error instanceof ApiError && error.status === 404) {
    return (
      <>
        <PageBar title={t("Thread not found")} />
        <Empty
          icon={MessageSquareOff}
          title={t("Thread not found")}
          text={t("A deleted thread stays in the trash for 30 days.")}
        >
          <Button onClick={() => navigate("/trash")}>{t("Open the trash")}</Button>
        </Empty>
      </>
    );
  }
  if (thread) return <Thread room={room} thread={thread} />;
  return error ? <Failed error={error} retry={room.record.reload} /> : <Loading />;
}
