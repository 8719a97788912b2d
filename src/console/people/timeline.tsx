import type { VNode } from "preact";
import type { TurnView } from "../../team/views.ts";
import { outcomeOf } from "../card/finished-turn.tsx";
import { openTurn } from "../card/open-turn.tsx";
import { nowBySecond, timeOf } from "../core/format.ts";
import { tint } from "../ui/avatar.tsx";
import { moveFocus } from "../ui/keys.ts";

const SHOWN_TURNS = 40;

interface Bar {
  turn: TurnView;
  start: number;
  end: number;
}

/** Places turns on a line from 0, on which a stretch when nobody worked is short however long it lasted. */
function layOut(turns: TurnView[], now: number): Bar[] {
  const spans = turns.map((turn) => ({
    turn,
    start: Date.parse(turn.started_at),
    end: turn.ended_at ? Date.parse(turn.ended_at) : now,
  }));
  const longestGap = spans.reduce((sum, { start, end }) => sum + end - start, 0) / 40;
  let skipped = spans[0]?.start ?? 0;
  let busyUntil = skipped;
  return spans.map(({ turn, start, end }) => {
    skipped += Math.max(0, start - busyUntil - longestGap);
    busyUntil = Math.max(busyUntil, end);
    return { turn, start: start - skipped, end: end - skipped };
  });
}

/** Who worked when. A bar opens its turn. */
export function Timeline({ turns }: { turns: TurnView[] }): VNode {
  const shown = turns.slice(-SHOWN_TURNS);
  const now = shown.some(({ ended_at }) => !ended_at) ? nowBySecond() : 0;
  const bars = layOut(shown, now);
  const length = Math.max(1, ...bars.map(({ end }) => end));
  const times = shown.map(({ ended_at }) => ended_at ?? new Date(now).toISOString()).sort();
  return (
    <div class="timeline" role="toolbar" onKeyDown={(event) => moveFocus(event, "button", ["ArrowLeft", "ArrowRight"])}>
      {[...Map.groupBy(bars, ({ turn }) => turn.handle)].map(([handle, own]) => (
        <div key={handle} class="lane" style={tint(handle)}>
          <span class="hint clip">{handle}</span>
          <div>
            {own.map(({ turn, start, end }) => {
              const label = `${handle} · ${timeOf(turn.started_at)} · ${outcomeOf(turn)}`;
              return (
                <button
                  key={turn.id}
                  type="button"
                  class={turn.status}
                  title={label}
                  aria-label={label}
                  tabIndex={turn === shown.at(-1) ? 0 : -1}
                  style={{ left: `${(98 * start) / length}%`, width: `${(98 * (end - start)) / length}%` }}
                  onClick={() => openTurn(turn.id, "steps")}
                />
              );
            })}
          </div>
        </div>
      ))}
      <div class="axis hint">
        <span>{shown[0] && timeOf(shown[0].started_at)}</span>
        <span>{timeOf(times.at(-1) as string)}</span>
      </div>
    </div>
  );
}
