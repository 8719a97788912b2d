import { ArrowUp, CornerUpLeft, Flag, ImagePlus, Lock, X } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { api, messageOf } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { StoredImage } from "../text/attachment.tsx";
import type { Room } from "../thread/room.ts";
import { Button, classes } from "../ui/button.tsx";
import { isComposing, isTouch, step } from "../ui/keys.ts";
import { Options } from "../ui/options.tsx";
import { Notice } from "../ui/states.tsx";
import { attempt, toast } from "../ui/toast.tsx";
import { Audience } from "./audience.tsx";
import { type Suggestion, useSuggestions } from "./completion.tsx";
import { attach, BLANK, type Draft, draftOf } from "./draft.ts";

/** Messages go one after another, so that they arrive in the order in which they were sent. */
let sending: Promise<unknown> = Promise.resolve();

/** Empties the draft at once, and puts it back if the bus does not take it. */
async function send(room: Room): Promise<void> {
  const draft = draftOf(room.id);
  const sent = draft.value;
  draft.value = BLANK;
  // Until the bus answers, the message is only in this page.
  const warn = (event: Event): void => event.preventDefault();
  window.addEventListener("beforeunload", warn);
  const post = (): Promise<unknown> =>
    api.post(`${room.url}/messages`, {
      content: sent.text,
      reply_to_msg_id: sent.replyTo?.id,
      priority: sent.isUrgent ? "urgent" : undefined,
      metadata: { attachments: sent.images, ...(sent.isNote && { visibility: "human_only" }) },
    });
  sending = sending.then(post, post);
  try {
    await sending;
  } catch (error) {
    const { text, images, isNote } = draft.value;
    const joined = [sent.text, text].filter(Boolean).join("\n");
    draft.value = { ...sent, text: joined, images: [...sent.images, ...images], isNote: isNote || sent.isNote };
    throw error;
  } finally {
    window.removeEventListener("beforeunload", warn);
  }
  await room.messages.show();
}

export function Composer({ room }: { room: Room }): VNode {
  const draft = draftOf(room.id);
  const { text, images, isNote, isUrgent, replyTo } = draft.value;
  const [area, picker] = [useRef<HTMLTextAreaElement>(null), useRef<HTMLInputElement>(null)];
  /** Where a suggestion would end. It is 0 while none are wanted. */
  const [caret, setCaret] = useState(0);
  const [chosen, setChosen] = useState(0);
  const [uploads, setUploads] = useState(0);
  const [error, setError] = useState<string>();
  const { suggestions, length } = useSuggestions(room, text.slice(0, caret));
  const active = Math.min(chosen, suggestions.length - 1);
  const canSend = (/\S/.test(text) || images.length > 0) && !uploads;
  const change = (changes: Partial<Draft>): void => {
    draft.value = { ...draft.value, ...changes };
  };
  // The person may have gone to another thread by the time it fails.
  const fail = (reason: string): void => (area.current ? setError(reason) : toast(reason, { isError: true }));

  function upload(files: Iterable<File>): void {
    setError(undefined);
    for (const file of files) {
      setUploads((count) => count + 1);
      attach(draft, file)
        .catch((failure) => fail(messageOf(failure)))
        .finally(() => setUploads((count) => count - 1));
    }
  }

  function submit(): void {
    if (!canSend) return;
    setError(undefined);
    send(room).catch((failure) =>
      fail(t("Your message was not sent, and is back in its box. {reason}", { reason: messageOf(failure) })),
    );
    area.current?.focus();
  }

  function pick({ insert, run }: Suggestion): void {
    area.current?.setRangeText(insert, caret - length, caret, "end");
    change({ text: area.current?.value });
    setCaret(0);
    if (run) void attempt(run);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event) || event.altKey) return;
    const { key, shiftKey, ctrlKey, metaKey } = event;
    const [next, suggestion] = [step(key, active, suggestions.length), suggestions[active]];
    if (next !== undefined) setChosen(next);
    else if (suggestion && !shiftKey && (key === "Enter" || key === "Tab")) pick(suggestion);
    else if (suggestion && key === "Escape") setCaret(0);
    else if (key === "Enter" && (ctrlKey || metaKey || !(shiftKey || isTouch))) submit();
    else if (key === "Escape" && replyTo) change({ replyTo: undefined });
    else if (key === "Escape") area.current?.blur();
    else return void (/^(Arrow|Home|End)/.test(key) && setCaret(0));
    event.preventDefault();
  }

  useEffect(() => {
    const isChoosing = document.activeElement?.matches(".thread-list :focus-visible, dialog *");
    if (!isTouch && !isChoosing) area.current?.focus({ preventScroll: true });
  }, []);

  useLayoutEffect(() => {
    const box = area.current as HTMLTextAreaElement;
    // Its holder keeps its height meanwhile, or the conversation above would jump.
    const holder = box.parentElement as HTMLElement;
    holder.style.minHeight = `${holder.offsetHeight}px`;
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
    holder.style.minHeight = "";
  }, [text]);

  // A file may be dropped anywhere on the page.
  useEffect(() => {
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      upload(event.dataTransfer.files);
    };
    const mounted = new AbortController();
    for (const type of ["dragover", "drop"] as const) window.addEventListener(type, onDrag, mounted);
    return () => mounted.abort();
  }, []);

  return (
    <>
      {error && <Notice tone="bad">{error}</Notice>}
      <div class={classes("composer", isNote && "private")}>
        {suggestions.length > 0 && (
          <Options id="suggestions" label={t("Suggestions")} items={suggestions} active={active} onPick={pick} />
        )}
        {replyTo && (
          <div class="quote">
            <CornerUpLeft />
            <strong>{replyTo.author}</strong>
            <span class="clip grow">{replyTo.excerpt}</span>
            <Button
              kind="ghost"
              small
              icon={X}
              label={t("Cancel the reply")}
              onClick={() => change({ replyTo: undefined })}
            />
          </div>
        )}
        {images.length > 0 && (
          <ul class="thumbnails">
            {images.map((image) => (
              <li key={image.url}>
                <StoredImage {...image} />
                <Button
                  small
                  icon={X}
                  label={t("Remove {name}", { name: image.name })}
                  onClick={() => change({ images: images.filter((each) => each !== image) })}
                />
              </li>
            ))}
          </ul>
        )}
        <textarea
          ref={area}
          rows={1}
          dir="auto"
          aria-label={t("Message")}
          aria-autocomplete="list"
          {...(active >= 0 && { "aria-controls": "suggestions", "aria-activedescendant": `suggestions-${active}` })}
          placeholder={isNote ? t("Write a note that no agent sees") : t("Message, @agent, @file or /command")}
          value={text}
          onInput={({ currentTarget }) => {
            change({ text: currentTarget.value });
            setCaret(currentTarget.selectionStart);
            setChosen(0);
          }}
          onKeyDown={onKeyDown}
          onBlur={() => setCaret(0)}
          onClick={() => setCaret(0)}
          // What is copied from a document comes with a picture of itself.
          onPaste={({ clipboardData: pasted }) => pasted && !pasted.types.includes("text/rtf") && upload(pasted.files)}
        />
        <div class="composer-bar">
          <Button
            kind="ghost"
            small
            icon={ImagePlus}
            label={t("Attach an image")}
            busy={uploads > 0}
            onClick={() => picker.current?.click()}
          />
          <Button
            kind="ghost"
            small
            icon={Lock}
            label={t("Hide from agents")}
            aria-pressed={isNote}
            onClick={() => change({ isNote: !isNote })}
          />
          <Button
            kind="ghost"
            small
            icon={Flag}
            label={t("Urgent")}
            aria-pressed={isUrgent}
            onClick={() => change({ isUrgent: !isUrgent })}
          />
          <span class="audience hint grow clip" role="status">
            {isNote ? t("Hidden from agents") : <Audience room={room} draft={draft.value} />}
          </span>
          <Button kind="primary" icon={ArrowUp} label={t("Send")} disabled={!canSend} onClick={submit} />
        </div>
        <input
          ref={picker}
          type="file"
          accept="image/png,image/jpeg,image/gif,image/webp"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            upload(currentTarget.files ?? []);
            currentTarget.value = "";
          }}
        />
      </div>
    </>
  );
}
