import { ScrollText, Square } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import type { TurnView } from "../../team/views.ts";
import { api, path } from "../core/api.ts";
import { duration, nowBySecond } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { presenceNames } from "../state/labels.ts";
import { adapterOf } from "../state/team.ts";
import type { Room } from "../thread/room.ts";
import { followCard } from "../thread/turn-feed.ts";
import { Avatar, Handle } from "../ui/avatar.tsx";
import { Button, classes, Spinner } from "../ui/button.tsx";
import { Badge } from "../ui/states.tsx";
import { openTurn } from "./open-turn.tsx";
import { ContextUse, Steps } from "./steps.tsx";

const Elapsed = ({ since }: { since: string }): VNode => <span>{duration(nowBySecond() - Date.parse(since))}</span>;

export function LiveTurn({ room, turn }: { room: Room; turn: TurnView }): VNode {
  const { card, stop } = useMemo(() => followCard(turn.id), [turn.id]);
  useEffect(() => stop, [stop]);
  const seat = room.seats.value.find(({ id }) => id === turn.seat_id);
  const status = seat?.status === "blocked" || seat?.status === "starting" ? seat.status : "working";
  return (
    <article class="message live" aria-busy="true">
      <Avatar handle={turn.handle} adapter={adapterOf(seat?.adapter)} />
      <header>
        <Handle name={turn.handle} />
        <span class={classes("live-status", status === "blocked" && "warn")}>
          {status !== "blocked" && <Spinner />}
          {presenceNames()[status]}
          <Elapsed since={turn.started_at} />
        </span>
        <ContextUse usage={card.value.usage} />
        {turn.lowered && <Badge title={t("A guest or a read-only agent started this turn.")}>{t("Always ask")}</Badge>}
        <div class="message-actions">
          <Button
            kind="ghost"
            small
            icon={ScrollText}
            label={t("Transcript")}
            onClick={() => openTurn(turn.id, "transcript")}
          />
          <Button kind="ghost" small icon={Square} onClick={() => api.post(path`/api/seats/${turn.seat_id}/cancel`)}>
            {t("Stop")}
          </Button>
        </div>
      </header>
      <div class="message-body">
        <Steps card={card.value} root={seat?.workspace} last={10} withText />
      </div>
    </article>
  );
}
