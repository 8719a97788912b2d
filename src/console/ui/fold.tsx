import { ChevronRight } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { classes } from "./button.tsx";

interface FoldProps {
  summary: ComponentChildren;
  startOpen?: boolean;
  class?: string;
  /** Called only while it is open, so that what is folded costs nothing. */
  children(): ComponentChildren;
}

export function Fold({ summary, startOpen = false, children, class: name }: FoldProps): VNode {
  const [isOpen = startOpen, setOpen] = useState<boolean>();
  return (
    <div class={classes("fold", name)}>
      <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {summary}
        <ChevronRight class="chevron" />
      </button>
      {isOpen && <div class="fold-body">{children()}</div>}
    </div>
  );
}

/** A box that scrolls, which the keyboard must be able to reach. */
export function Scroller({ class: name, children }: { class?: string; children: ComponentChildren }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <div class={classes("scroller", name)} tabIndex={0}>
      {children}
    </div>
  );
}
