import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { WakeView } from "../../team/views.ts";
import { api } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import type { Room } from "../thread/room.ts";
import { Handle } from "../ui/avatar.tsx";
import type { Draft } from "./draft.ts";

const PAUSE_MS = 150;

/** Says whom the draft would wake. The bus is asked, so that this cannot differ from what it then does. */
export function Audience({ room, draft: { text, replyTo } }: { room: Room; draft: Draft }): VNode | null {
  const [wakes, setWakes] = useState<WakeView[]>();
  const content = /[@＠]/.test(text) ? text : "…";
  const reply_to_msg_id = replyTo?.id;
  const team = [...room.participants.value, ...room.seats.value.filter((seat) => seat.is_lead)]
    .map(({ id }) => id)
    .join();

  useEffect(() => {
    let isCurrent = true;
    const ask = async (): Promise<void> => {
      const answer = await api
        .post<WakeView[]>(`${room.url}/wakes`, { content, reply_to_msg_id })
        .catch(() => undefined);
      if (isCurrent) setWakes(answer);
    };
    const timer = setTimeout(ask, PAUSE_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [content, reply_to_msg_id, team]);

  if (!wakes) return null;
  if (!wakes.length) {
    const hasReaders = room.participants.value.some(({ kind, is_online }) => kind === "mcp" && is_online);
    return <>{hasReaders ? t("Goes to the connected agents") : t("Wakes nobody")}</>;
  }
  return (
    <>
      {t("Wakes")}
      {wakes.map(({ handle, kind }) => (
        <span key={handle}>
          {" "}
          <Handle name={handle} at />
          {kind === "new_seat" && ` ${t("(joins)")}`}
        </span>
      ))}
    </>
  );
}
