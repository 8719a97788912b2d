import { effect, type Signal, signal } from "@preact/signals";
import type { Attachment } from "../../store/schema/bus.ts";
import { request } from "../core/api.ts";
import { readStored, writeStored } from "../core/storage.ts";

export interface Draft {
  text: string;
  images: Attachment[];
  /** For the person's eyes only: no agent receives it. */
  isNote: boolean;
  isUrgent: boolean;
}

export const BLANK: Draft = { text: "", images: [], isNote: false, isUrgent: false };

const drafts = new Map<string, Signal<Draft>>();

/** What is being written in a thread. It outlives a change of thread, and a reload. */
export function draftOf(threadId: string): Signal<Draft> {
  const name = `draft.${threadId}`;
  const draft = drafts.get(name) ?? signal(readStored<Draft>(name) ?? BLANK);
  if (!drafts.has(name))
    effect(() => writeStored(name, draft.value.text || draft.value.images.length ? draft.value : undefined));
  drafts.set(name, draft);
  return draft;
}

export async function attach(draft: Signal<Draft>, file: File): Promise<void> {
  const body = new FormData();
  body.set("file", file);
  const image: Attachment = await (await request("/api/upload/image", { method: "POST", body })).json();
  draft.value = { ...draft.value, images: [...draft.value.images.filter(({ url }) => url !== image.url), image] };
}
