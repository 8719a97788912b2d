import { LoaderCircle, type LucideIcon } from "lucide-preact";
import type { ComponentChildren, ComponentProps, VNode } from "preact";
import { useState } from "preact/hooks";
import { attempt } from "./toast.tsx";

export interface ButtonProps extends Omit<ComponentProps<"button">, "onClick" | "icon" | "class" | "label"> {
  kind?: "primary" | "ghost" | "danger";
  small?: boolean;
  icon?: LucideIcon;
  /** Names a button that shows only its icon. */
  label?: string;
  busy?: boolean;
  class?: string;
  children?: ComponentChildren;
  /** While a promise that it returns is pending the button is busy, and a failure becomes a toast. */
  onClick?(event: MouseEvent): unknown;
}

export const classes = (...names: unknown[]): string => names.filter(Boolean).join(" ");

export const Spinner = (): VNode => <LoaderCircle class="spin" />;

export function Button({ kind, small, icon: Icon, label, busy, children, onClick, ...rest }: ButtonProps): VNode {
  const [isPending, setPending] = useState(false);
  const isBusy = busy || isPending;
  const click = (event: MouseEvent): Promise<void> =>
    attempt(async () => {
      // It is not disabled while busy, which would drop the keyboard's focus.
      if (isBusy) return event.preventDefault();
      const result = onClick?.(event);
      if (!(result instanceof Promise)) return;
      setPending(true);
      await result.finally(() => setPending(false));
    });
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      aria-busy={isBusy || undefined}
      {...rest}
      class={classes("button", kind, small && "small", !children && "icon", rest.class)}
      onClick={click}
    >
      {isBusy ? <Spinner /> : Icon && <Icon />}
      {children}
    </button>
  );
}
