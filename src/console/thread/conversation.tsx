import { useComputed, useSignalEffect } from "@preact/signals";
import { ArrowDown, MessageSquare } from "lucide-preact";
import { Fragment, type VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ThreadView } from "../../bus/threads.ts";
import { LiveTurn } from "../card/live-turn.tsx";
import { api } from "../core/api.ts";
import { dayOf } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { place } from "../core/router.ts";
import { isOperator } from "../core/session.ts";
import { Markdown } from "../text/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { Fold } from "../ui/fold.tsx";
import { Empty, Failed, Loading } from "../ui/states.tsx";
import { Message } from "./message.tsx";
import type { Room } from "./room.ts";
import { keepPlace, type Scrolling } from "./scrolling.ts";

export const seqInAddress = (): number | undefined =>
  Math.max(0, Math.floor(Number(place.peek().parts[2]))) || undefined;

/** Marks as read what has been on screen in a tab that is showing. */
function useReadMarker({ messages, thread, url }: Room): void {
  const [shows, setShows] = useState(0);
  useEffect(() => {
    const count = (): void => setShows((before) => before + 1);
    document.addEventListener("visibilitychange", count);
    return () => document.removeEventListener("visibilitychange", count);
  }, []);
  const seq = messages.isFollowing.value ? (messages.list.value.at(-1)?.seq ?? 0) : 0;
  const isAhead = isOperator.value && seq > (thread.value?.read_seq ?? seq);
  const latest = useRef(0);
  latest.current = Math.max(latest.current, seq);
  useEffect(() => {
    if (!isAhead || document.hidden) return;
    const mark = (): unknown => api.patch(url, { read_seq: latest.current }).catch(console.debug);
    mark();
    const timer = setInterval(mark, 1000);
    return () => clearInterval(timer);
  }, [isAhead, shows]);
}

function Running({ room }: { room: Room }): VNode {
  const typists = room.participants.value.filter(({ id }) => room.typing.value.some((each) => each.id === id));
  return (
    <>
      {room.turns.value.map((turn) => turn.status === "running" && <LiveTurn key={turn.id} room={room} turn={turn} />)}
      {typists.length > 0 && (
        <p class="typing">{t("{names} is typing…", { names: typists.map(({ handle }) => handle).join(", ") })}</p>
      )}
    </>
  );
}

function Opening({ thread, room }: { thread: ThreadView; room: Room }): VNode {
  const isEmpty = useComputed(() => !room.messages.list.value.length && !room.turns.value.length).value;
  const text = room.participants.value.length
    ? t("Write the first message. Type @ to address an agent or name a file.")
    : t("Type @ to bring in an agent, or ask an agent in your IDE to join this thread by its name.");
  return (
    <>
      {thread.system_prompt && (
        <Fold class="instructions" summary={t("Instructions for every agent")}>
          {() => <Markdown text={thread.system_prompt ?? ""} />}
        </Fold>
      )}
      {isEmpty && (
        <Empty icon={MessageSquare} title={t("No messages yet")} text={isOperator.value ? text : undefined} />
      )}
    </>
  );
}

export function Conversation({ room, thread }: { room: Room; thread: ThreadView }): VNode {
  const { messages } = room;
  const [scroller, content] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const scrolling = useRef<Scrolling>(null);
  const [firstUnread] = useState(isOperator.value && thread.read_seq < thread.latest_seq ? thread.read_seq + 1 : 0);
  const [list, here] = [messages.list.value, place.value];
  const wanted = useRef<number>(null);
  const target = seqInAddress();
  useReadMarker(room);

  useLayoutEffect(() => {
    scrolling.current = keepPlace(scroller.current as HTMLElement, content.current as HTMLElement, messages);
    return scrolling.current.stop;
  }, []);

  useLayoutEffect(() => {
    wanted.current = target ?? null;
    if (messages.loaded.peek()) void messages.show(target);
  }, [here]);

  useLayoutEffect(() => {
    const element = content.current?.querySelector<HTMLElement>(`[data-seq="${wanted.current}"]`);
    if (!element) return scrolling.current?.hold();
    wanted.current = null;
    scrolling.current?.goTo(element);
  }, [list, here]);

  useSignalEffect(() => {
    if (messages.isFollowing.value) queueMicrotask(() => scrolling.current?.hold());
  });

  const days = list.map(({ created_at }) => new Date(created_at).toDateString());
  return (
    <div class="conversation">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <section class="conversation-scroll" ref={scroller} tabIndex={0} aria-label={t("Conversation")}>
        <div class="conversation-content" ref={content}>
          {!messages.loaded.value &&
            (messages.error.value ? <Failed error={messages.error.value} retry={messages.reload} /> : <Loading />)}
          {messages.hasOlder.value ? <Loading /> : messages.loaded.value && <Opening room={room} thread={thread} />}
          {list.map((message, at) => (
            <Fragment key={message.id}>
              {days[at] !== days[at - 1] && (at > 0 || !messages.hasOlder.value) && (
                <div class="divider">{dayOf(message.created_at)}</div>
              )}
              {message.seq === firstUnread && at > 0 && <div class="divider accent">{t("New")}</div>}
              <Message room={room} message={message} isTarget={message.seq === target} />
            </Fragment>
          ))}
          {messages.hasNewer.value ? <Loading /> : <Running room={room} />}
          {thread.summary && !messages.hasNewer.value && (
            <div class="card summary">
              <h2>{t("Summary")}</h2>
              <Markdown text={thread.summary} />
            </div>
          )}
        </div>
      </section>
      {!messages.isFollowing.value && messages.loaded.value && (
        <Button class="to-end" small icon={ArrowDown} onClick={() => messages.show()}>
          {t("Latest")}
        </Button>
      )}
    </div>
  );
}
