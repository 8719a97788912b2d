import { useComputed } from "@preact/signals";
import { Braces, Copy, CornerUpLeft, History, Info, Link, Lock, Pencil, SmilePlus } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { MessageView } from "../../bus/message-view.ts";
import { FinishedTurn } from "../card/finished-turn.tsx";
import { draftOf } from "../composer/draft.ts";
import { api, path } from "../core/api.ts";
import { dateTimeOf, timeOf } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { threadUrl } from "../core/router.ts";
import { isOperator } from "../core/session.ts";
import { operatorName } from "../state/labels.ts";
import { adapterOf } from "../state/team.ts";
import { Attached } from "../text/attachment.tsx";
import { Output } from "../text/code.tsx";
import { Markdown } from "../text/markdown.tsx";
import { Avatar, Handle } from "../ui/avatar.tsx";
import { Button, classes } from "../ui/button.tsx";
import { copyText } from "../ui/copy.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { lazy } from "../ui/lazy.tsx";
import { Menu } from "../ui/menu.tsx";
import { Badge } from "../ui/states.tsx";
import { attempt, toast } from "../ui/toast.tsx";
import type { Room } from "./room.ts";

interface Props {
  room: Room;
  message: MessageView;
}

const MessageEditor = lazy(async () => (await import("./editing.tsx")).MessageEditor);
const HistoryDialog = lazy(async () => (await import("./editing.tsx")).HistoryDialog);

const REACTIONS = ["👍", "👎", "✅", "👀", "🎉", "❓"];

const authorOf = ({ author, author_kind }: MessageView): string =>
  author_kind === "operator" ? operatorName() : author;

const showHistory = ({ id }: MessageView): void => openDialog((close) => <HistoryDialog id={id} onClose={close} />);

const showMetadata = ({ metadata }: MessageView): void =>
  openDialog((close) => (
    <Dialog title={t("Metadata")} onClose={close}>
      <Output text={JSON.stringify(metadata, null, 2)} />
    </Dialog>
  ));

function react({ id, reactions }: MessageView, reaction: string): Promise<unknown> {
  const isMine = reactions.some((each) => each.reaction === reaction && each.agent_id === "operator");
  return isMine
    ? api.delete(path`/api/messages/${id}/reactions/${reaction}`)
    : api.post(path`/api/messages/${id}/reactions`, { reaction });
}

function reply(room: Room, message: MessageView): void {
  const draft = draftOf(room.id);
  const replyTo = { id: message.id, author: authorOf(message), excerpt: message.content.slice(0, 200) };
  draft.value = { ...draft.value, replyTo };
  document.querySelector<HTMLElement>(".composer textarea")?.focus({ preventScroll: true });
}

function Reactions({ message }: { message: MessageView }): VNode {
  return (
    <div class="row wrap">
      {[...Map.groupBy(message.reactions, ({ reaction }) => reaction)].map(([reaction, all]) => (
        <button
          key={reaction}
          type="button"
          class="reaction"
          title={all
            .map(({ agent_id, agent_name }) => (agent_id === "operator" ? operatorName() : agent_name))
            .join(", ")}
          aria-pressed={all.some(({ agent_id }) => agent_id === "operator")}
          disabled={!isOperator.value}
          onClick={() => attempt(() => react(message, reaction))}
        >
          {reaction} {all.length}
        </button>
      ))}
    </div>
  );
}

function Quote({ room, id }: { room: Room; id: string }): VNode {
  const inWindow = room.messages.list.peek().find((each) => each.id === id);
  const fetched = useResource<MessageView>(inWindow ? undefined : path`/api/messages/${id}`).data;
  const parent = inWindow ?? fetched;
  return (
    <a class="quote" href={threadUrl(room.id, Number(id.split(".").at(-1)))}>
      <CornerUpLeft />
      <strong>{parent ? authorOf(parent) : t("Reply")}</strong>
      <span class="clip">{parent?.content.slice(0, 200)}</span>
    </a>
  );
}

function Actions({ room, message, edit }: Props & { edit(): void }): VNode {
  const copy = (text: string) => async (): Promise<void> => {
    await copyText(text);
    toast(t("Copied"));
  };
  return (
    <div class="message-actions">
      {isOperator.value && (
        <>
          <Menu
            small
            row
            icon={SmilePlus}
            label={t("React")}
            items={REACTIONS.map((label) => ({ label, run: () => react(message, label) }))}
          />
          <Button kind="ghost" small icon={CornerUpLeft} label={t("Reply")} onClick={() => reply(room, message)} />
        </>
      )}
      <Menu
        small
        label={t("More actions")}
        items={[
          { label: t("Copy text"), icon: Copy, run: copy(message.content) },
          { label: t("Copy link"), icon: Link, run: copy(location.origin + threadUrl(room.id, message.seq)) },
          isOperator.value &&
            message.author_kind !== "system" &&
            !message.truncated && { label: t("Edit"), icon: Pencil, run: edit },
          message.edit_version > 0 && { label: t("Edit history"), icon: History, run: () => showHistory(message) },
          message.metadata && { label: t("Metadata"), icon: Braces, run: () => showMetadata(message) },
        ]}
      />
    </div>
  );
}

export function AuthorAvatar({ room, id, handle }: { room: Room; id: string | null; handle: string }): VNode {
  const adapter = useComputed(() => adapterOf(room.seats.value.find((seat) => seat.id === id)?.adapter));
  const emoji = useComputed(() => room.participants.value.find((each) => each.id === id)?.emoji);
  return <Avatar handle={handle} adapter={adapter.value} emoji={emoji.value} />;
}

function Marks({ room, message }: Props): VNode {
  const { author_kind, human_only, priority, metadata, edit_version } = message;
  const target = author_kind === "system" ? undefined : metadata?.handoff_target;
  return (
    <>
      {author_kind === "guest" && (
        <Badge tone="warn" title={t("Posted without a credential. The name is only a label.")}>
          {t("Guest")}
        </Badge>
      )}
      {human_only && (
        <Badge tone="accent">
          <Lock />
          {t("Hidden from agents")}
        </Badge>
      )}
      {priority === "urgent" && <Badge tone="bad">{t("Urgent")}</Badge>}
      {target && (
        <Badge>
          <span class="clip">
            {t("Hands off to {name}", {
              name: room.participants.value.find(({ id }) => id === target)?.handle ?? target,
            })}
          </span>
        </Badge>
      )}
      {metadata?.stop_reason && <Badge>{t("Stops: {reason}", { reason: metadata.stop_reason })}</Badge>}
      {author_kind === "system" && typeof metadata?.task_id === "string" && (
        <a class="hint link" href={threadUrl(metadata.task_id)}>
          {t("Open the task")}
        </a>
      )}
      {edit_version > 0 && (
        <button type="button" class="hint" onClick={() => showHistory(message)}>
          {t("edited")}
        </button>
      )}
    </>
  );
}

export function Message({ room, message, isTarget }: Props & { isTarget: boolean }): VNode {
  const { seq, author, author_kind: kind, created_at, metadata } = message;
  const [isEditing, setEditing] = useState(false);
  const turn = useComputed(() => (message.turn_id ? room.turnOf(message.turn_id) : undefined)).value;
  const isAgent = kind === "seat" || kind === "mcp";
  return (
    <article
      class={classes("message", `by-${kind}`, message.human_only && "private", isTarget && "target")}
      data-seq={seq}
    >
      {isAgent && <AuthorAvatar room={room} id={message.author_id} handle={author} />}
      {(kind === "operator" || kind === "guest") && <Avatar handle={author} isPerson />}
      {kind === "system" && (
        <span class="avatar person">
          <Info />
        </span>
      )}
      <header>
        {isAgent ? (
          <Handle name={author} />
        ) : (
          <bdi class="author">{kind === "system" ? "Parley" : authorOf(message)}</bdi>
        )}
        <a class="hint" href={threadUrl(room.id, seq)} title={`#${seq} · ${dateTimeOf(created_at)}`}>
          <time dateTime={created_at}>{timeOf(created_at)}</time>
        </a>
        <Marks room={room} message={message} />
        <Actions room={room} message={message} edit={() => setEditing(true)} />
      </header>
      <div class="message-body">
        {message.reply_to_msg_id && <Quote room={room} id={message.reply_to_msg_id} />}
        {turn && kind !== "system" && <FinishedTurn room={room} turn={turn} />}
        {isEditing ? (
          <MessageEditor message={message} onClose={() => setEditing(false)} />
        ) : (
          <Markdown text={message.content} />
        )}
        {turn && kind === "system" && <FinishedTurn room={room} turn={turn} />}
        {metadata?.attachments && (
          <div class="row wrap">
            {metadata.attachments.map((attachment) => (
              <Attached key={attachment.url} attachment={attachment} />
            ))}
          </div>
        )}
        {message.reactions.length > 0 && <Reactions message={message} />}
      </div>
    </article>
  );
}
