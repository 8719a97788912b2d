import type { Signal } from "@preact/signals";
import type { Attachment } from "../../store/schema/bus.ts";
import { request } from "../core/api.ts";
import { remembered } from "../core/storage.ts";

export interface Draft {
  text: string;
  images: Attachment[];
  /** For the person's eyes only: no agent receives it. */
  isNote: boolean;
  isUrgent: boolean;
  /** The message that it answers. */
  replyTo?: { id: string; author: string; excerpt: string };
}

export const BLANK: Draft = { text: "", images: [], isNote: false, isUrgent: false };

const drafts = new Map<string, Signal<Draft>>();

/** What is being written in a thread. It outlives a change of thread and a reload, and is the same in every tab. */
export function draftOf(threadId: string): Signal<Draft> {
  const name = `draft.${threadId}`;
  const draft = drafts.get(name) ?? remembered(name, BLANK, ({ text, images }) => !text && !images.length);
  drafts.set(name, draft);
  return draft;
}

export async function attach(draft: Signal<Draft>, file: File): Promise<void> {
  const body = new FormData();
  body.set("file", file);
  const image: Attachment = await (await request("/api/upload/image", { method: "POST", body })).json();
  draft.value = { ...draft.value, images: [...draft.value.images.filter(({ url }) => url !== image.url), image] };
}
