import { Check, Ellipsis, type LucideIcon } from "lucide-preact";
import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, type ButtonProps, classes } from "./button.tsx";
import { moveFocus } from "./keys.ts";
import { attempt } from "./toast.tsx";

export interface MenuItem {
  label: string;
  icon?: LucideIcon;
  danger?: boolean;
  /** Makes it one of a set of choices. */
  checked?: boolean;
  /** Draws a line above it. */
  divided?: boolean;
  run(): unknown;
}

interface MenuProps extends ButtonProps {
  /** Falsy entries are left out. */
  items: (MenuItem | false | null | undefined)[];
  /** Lays the items out side by side. */
  row?: boolean;
}

const GAP = 6;

/** A button that opens a list of actions. With no children it shows an ellipsis, and needs a `label`. */
export function Menu({ items, row, ...button }: MenuProps): VNode {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [isOpen, setOpen] = useState(false);

  useLayoutEffect(() => {
    const menu = list.current;
    const anchor = isOpen && menu?.previousElementSibling?.getBoundingClientRect();
    if (!menu || !anchor) return;
    const { offsetWidth: width, offsetHeight: height } = menu;
    const left = anchor.left + width + GAP > innerWidth ? anchor.right - width : anchor.left;
    const top = anchor.bottom + height + 2 * GAP > innerHeight ? anchor.top - height - GAP : anchor.bottom + GAP;
    Object.assign(menu.style, { left: `${Math.max(GAP, left)}px`, top: `${Math.max(GAP, top)}px` });
    menu.querySelector("button")?.focus();
  }, [isOpen]);

  return (
    <>
      <Button
        kind="ghost"
        icon={button.children ? undefined : Ellipsis}
        {...button}
        aria-haspopup="menu"
        aria-expanded={isOpen}
        popovertarget={id}
      />
      <div
        id={id}
        ref={list}
        popover="auto"
        role="menu"
        aria-label={button.label}
        class={classes("menu", row && "across")}
        onToggle={(event) => setOpen(event.newState === "open")}
        onKeyDown={(event) => {
          event.stopPropagation();
          if (event.key === "Tab") list.current?.hidePopover();
          moveFocus(event, "button", row ? ["ArrowLeft", "ArrowRight"] : undefined);
        }}
      >
        {isOpen &&
          items
            .filter((item) => !!item)
            .map(({ label, icon: Icon, danger, checked, divided, run }) => (
              <button
                key={label}
                type="button"
                {...(checked === undefined ? { role: "menuitem" } : { role: "menuitemradio", "aria-checked": checked })}
                class={classes(danger && "bad", divided && "divided")}
                onClick={() => {
                  list.current?.hidePopover();
                  void attempt(run);
                }}
              >
                {Icon && <Icon />}
                <span class="grow clip">{label}</span>
                {checked && <Check />}
              </button>
            ))}
      </div>
    </>
  );
}
