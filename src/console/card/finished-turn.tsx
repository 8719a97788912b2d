import { KeyRound, RotateCw, ScrollText, SquareTerminal } from "lucide-preact";
import type { VNode } from "preact";
import type { TurnDetail, TurnView } from "../../team/views.ts";
import { api, path } from "../core/api.ts";
import { duration } from "../core/format.ts";
import { plural, t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { navigate } from "../core/router.ts";
import { Markdown } from "../text/markdown.tsx";
import type { Room } from "../thread/room.ts";
import { Button } from "../ui/button.tsx";
import { Fold } from "../ui/fold.tsx";
import { Loaded } from "../ui/states.tsx";
import { openTurn } from "./open-turn.tsx";
import { ContextUse, Steps } from "./steps.tsx";

interface Props {
  room: Room;
  turn: TurnView;
}

export function outcomeOf({ status, started_at, ended_at }: TurnView): string {
  const time = duration((ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at));
  if (status === "failed") return t("Failed after {time}", { time });
  return status === "cancelled" ? t("Stopped after {time}", { time }) : t("Worked for {time}", { time });
}

function Details({ room, turn }: Props): VNode {
  const detail = useResource<TurnDetail>(path`/api/turns/${turn.id}`);
  const root = room.seats.value.find(({ id }) => id === turn.seat_id)?.workspace;
  return (
    <>
      <Loaded of={detail}>
        {({ card }) => <Steps card={card} root={root} last={100} withText={turn.status !== "completed"} />}
      </Loaded>
      <div class="row wrap">
        <Button kind="ghost" small icon={ScrollText} onClick={() => openTurn(turn.id, "transcript")}>
          {t("Transcript")}
        </Button>
        <Button kind="ghost" small icon={SquareTerminal} onClick={() => openTurn(turn.id, "stderr")}>
          stderr
        </Button>
      </div>
    </>
  );
}

/** Offered for a seat's last turn only: a later one has had the same messages. */
function Recovery({ room, turn }: Props): VNode | null {
  const seat = room.seats.value.find(({ id }) => id === turn.seat_id);
  if (!seat || room.turns.value.findLast(({ seat_id }) => seat_id === seat.id)?.id !== turn.id) return null;
  return (
    <div class="row">
      <Button small icon={RotateCw} onClick={() => api.post(path`/api/seats/${seat.id}/retry`)}>
        {t("Retry")}
      </Button>
      {turn.error_kind === "login_needed" && (
        <Button small kind="primary" icon={KeyRound} onClick={() => navigate(path`/settings/agents/${seat.adapter}`)}>
          {t("Log in")}
        </Button>
      )}
    </div>
  );
}

export function FinishedTurn({ room, turn }: Props): VNode {
  // The thread's message has only the first paragraph, since agents read it too.
  const evidence = turn.error?.split("\n\n").slice(1).join("\n\n");
  const summary = (
    <>
      <span class={turn.status === "failed" ? "bad" : undefined}>{outcomeOf(turn)}</span>
      {turn.tool_calls > 0 && <span>{plural(turn.tool_calls, "{count} tool call", "{count} tool calls")}</span>}
      <ContextUse usage={turn.usage} />
    </>
  );
  return (
    <>
      <Fold class="turn" summary={summary}>
        {() => <Details room={room} turn={turn} />}
      </Fold>
      {evidence && <Markdown text={evidence} />}
      {turn.status === "failed" && <Recovery room={room} turn={turn} />}
    </>
  );
}
