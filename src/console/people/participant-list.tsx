import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ParticipantView } from "../../bus/participants.ts";
import { t } from "../core/i18n.ts";
import type { Room } from "../thread/room.ts";
import { Button } from "../ui/button.tsx";
import { Participant } from "./participant.tsx";

const SHOWN = 12;

/** Each join without credentials is a new agent, so an old thread has hundreds. Seats and those online come first. */
function foremost(all: ParticipantView[]): ParticipantView[] {
  const joined = all.filter(({ kind }) => kind !== "seat");
  const kept = new Set(joined.toSorted((a, b) => Number(a.is_online) - Number(b.is_online)).slice(-SHOWN));
  return all.filter((each) => each.kind === "seat" || each.is_administrator || kept.has(each));
}

export function ParticipantList({ room }: { room: Room }): VNode {
  const [showsAll, setShowsAll] = useState(false);
  const all = room.participants.value;
  const shown = showsAll ? all : foremost(all);
  return (
    <>
      {!all.length && <p class="muted">{t("No agent has joined yet.")}</p>}
      <ul>
        {shown.map((each) => (
          <Participant key={each.id} room={room} participant={each} />
        ))}
      </ul>
      {shown.length < all.length && (
        <Button kind="ghost" small onClick={() => setShowsAll(true)}>
          {t("Show {count} more", { count: all.length - shown.length })}
        </Button>
      )}
    </>
  );
}
