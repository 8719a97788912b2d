import { signal } from "@preact/signals";
import { CircleAlert, CircleCheck, X } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { messageOf } from "../core/api.ts";
import { t } from "../core/i18n.ts";

interface Toast {
  text: string;
  isError?: boolean;
  action?: { label: string; run(): unknown };
}

const toasts = signal<Toast[]>([]);
const dismiss = (gone: Toast): void => {
  toasts.value = toasts.value.filter((each) => each !== gone);
};

export function toast(text: string, more: Omit<Toast, "text"> = {}): void {
  const added = { text, ...more };
  toasts.value = [...toasts.value.filter((each) => each.text !== text).slice(-2), added];
  setTimeout(() => dismiss(added), more.isError || more.action ? 10_000 : 3500);
}

/** Runs something that the person asked for, and shows why if it fails. */
export async function attempt(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    toast(messageOf(error), { isError: true });
  }
}

export function Toasts(): VNode {
  const holder = useRef<HTMLDivElement>(null);
  // Showing it anew puts it above a dialog that has opened since.
  useEffect(() => {
    holder.current?.togglePopover(false);
    holder.current?.togglePopover(true);
  }, [toasts.value]);
  return (
    <div class="toasts" popover="manual" ref={holder} role="status">
      {toasts.value.map((each) => (
        <div key={each.text} class="toast">
          {each.isError ? <CircleAlert class="bad" /> : <CircleCheck class="good" />}
          <span class="grow">{each.text}</span>
          {each.action && (
            <button
              type="button"
              class="link"
              onClick={() => {
                dismiss(each);
                void attempt(() => each.action?.run());
              }}
            >
              {each.action.label}
            </button>
          )}
          <button type="button" class="button ghost icon small" aria-label={t("Close")} onClick={() => dismiss(each)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
