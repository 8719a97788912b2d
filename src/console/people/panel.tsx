import { FileLock, Pencil, Plus, X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import type { ThreadPage } from "../../bus/thread-list.ts";
import type { ThreadView } from "../../bus/threads.ts";
import type { ClaimView } from "../../team/claims/claims.ts";
import type { BudgetView } from "../../team/views.ts";
import type { WorktreeView } from "../../team/worktrees/views.ts";
import { api, path } from "../core/api.ts";
import { duration, money, nowByMinute } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { threadUrl } from "../core/router.ts";
import { isOperator } from "../core/session.ts";
import { ThreadMark } from "../sidebar/thread-list.tsx";
import { isWithin } from "../state/threads.ts";
import type { Room } from "../thread/room.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { lazy } from "../ui/lazy.tsx";
import { openAddAgent } from "./open.tsx";
import { spending } from "./participant.tsx";
import { ParticipantList } from "./participant-list.tsx";
import { Timeline } from "./timeline.tsx";
import { WorktreeRow } from "./worktree-row.tsx";

const BudgetDialog = lazy(async () => (await import("./budget-dialog.tsx")).BudgetDialog);

interface Props {
  room: Room;
}

function Part({
  title,
  action,
  children,
}: {
  title: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <section>
      <header>
        <h2>{title}</h2>
        {action}
      </header>
      {children}
    </section>
  );
}

function Changes({ room }: Props): VNode | null {
  const { data } = useResource<WorktreeView[]>(
    path`/api/worktrees?thread_id=${room.id}`,
    ({ type }) => type === "worktree.changed",
  );
  if (!data?.length) return null;
  return (
    <Part title={t("Changes")}>
      {data.map((each) => (
        <WorktreeRow
          key={each.id}
          worktree={each}
          hint={each.thread_id === room.id ? each.branch : each.thread_topic}
        />
      ))}
    </Part>
  );
}

function Tasks({ room }: Props): VNode | null {
  const { data } = useResource<ThreadPage<ThreadView>>(
    path`/api/threads?parent_id=${room.id}&limit=50`,
    ({ payload }) => "parent_id" in payload && payload.parent_id === room.id,
  );
  if (!data?.threads.length) return null;
  return (
    <Part title={t("Delegated tasks")}>
      {data.threads.map((thread) => (
        <a key={thread.id} class="panel-row" href={threadUrl(thread.id)}>
          <ThreadMark thread={thread} />
          <span class="clip">{thread.topic}</span>
        </a>
      ))}
    </Part>
  );
}

function Claims({ room }: Props): VNode | null {
  const { data } = useResource<ClaimView[]>(
    path`/api/claims?thread_id=${room.id}`,
    ({ type }) => type === "claims.changed",
  );
  const held = data?.filter(({ expires_at }) => Date.parse(expires_at) > nowByMinute());
  if (!held?.length) return null;
  return (
    <Part title={t("Claimed files")}>
      {held.map(({ id, pattern, handle, reason }) => (
        <div key={id} class="panel-row">
          <FileLock />
          <span class="grow">
            <code>{pattern}</code>
            <span class="hint">{[handle, reason].filter(Boolean).join(" · ")}</span>
          </span>
          <Button
            kind="ghost"
            small
            icon={X}
            label={t("Release {pattern}", { pattern })}
            onClick={() => api.delete(path`/api/claims/${id}`)}
          />
        </div>
      ))}
    </Part>
  );
}

function Meter({
  name,
  spent,
  limit,
  show,
}: {
  name: string;
  spent: number;
  limit: number | null;
  show(value: number): string;
}): VNode | null {
  if (!limit) return null;
  return (
    <div class="meter hint" style={{ "--part": `${Math.min(100, (100 * spent) / limit)}%` }}>
      <span>{name}</span>
      <span class={spent >= limit ? "warn" : undefined}>{`${show(spent)} / ${show(limit)}`}</span>
    </div>
  );
}

function Budget({ room }: Props): VNode | null {
  const { data, reload } = useResource<BudgetView>(
    `${room.url}/budget`,
    ({ type, payload }) =>
      (type === "turn.ended" || type === "decision.closed") && isWithin(payload.thread_id, room.id),
  );
  if (!data) return null;
  const { turns, time_ms, cost, currency } = data.spent;
  const edit = (): void => openDialog((close) => <BudgetDialog budget={data} onSaved={reload} onClose={close} />);
  return (
    <Part
      title={t("Budget")}
      action={<Button kind="ghost" small icon={Pencil} label={t("Set a budget")} onClick={edit} />}
    >
      <p>{spending(turns, time_ms, currency ? { amount: cost, currency } : null)}</p>
      {!data.turns && !data.time_ms && !data.cost && <p class="hint">{t("No limit")}</p>}
      <Meter name={t("Turns")} spent={turns} limit={data.turns} show={String} />
      <Meter name={t("Time")} spent={time_ms} limit={data.time_ms} show={duration} />
      <Meter
        name={t("Reported cost")}
        spent={cost}
        limit={data.cost}
        show={(amount) => money({ amount, currency: currency ?? "" })}
      />
    </Part>
  );
}

export function TeamPanel({ room }: Props): VNode {
  const add = <Button kind="ghost" small icon={Plus} label={t("Add an agent")} onClick={() => openAddAgent(room)} />;
  return (
    <aside class="panel" aria-label={t("Participants")}>
      <Part title={t("Participants")} action={isOperator.value && add}>
        <ParticipantList room={room} />
      </Part>
      {isOperator.value && (
        <>
          <Changes room={room} />
          <Tasks room={room} />
          {room.turns.value.length > 0 && (
            <Part title={t("Timeline")}>
              <Timeline turns={room.turns.value} />
            </Part>
          )}
          <Claims room={room} />
          {room.seats.value.length > 0 && <Budget room={room} />}
        </>
      )}
    </aside>
  );
}
