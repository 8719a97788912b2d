import { CircleAlert, CircleCheck, Info, type LucideIcon, RotateCw, TriangleAlert } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { t } from "../core/i18n.ts";
import type { Resource } from "../core/resource.ts";
import { Button, classes, Spinner } from "./button.tsx";

export type Tone = "accent" | "good" | "warn" | "bad";

const ICONS = { accent: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

export function Notice({ tone = "accent", children }: { tone?: Tone; children: ComponentChildren }): VNode {
  const Icon = ICONS[tone];
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon />
      <div class="grow">{children}</div>
    </div>
  );
}

export function Badge({ tone, title, children }: { tone?: Tone; title?: string; children: ComponentChildren }): VNode {
  return (
    <span class={classes("badge", tone)} title={title}>
      {children}
    </span>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  /** What to do next. */
  text?: string;
  children?: ComponentChildren;
}

export function Empty({ icon: Icon, title, text, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon />
      </span>
      <strong>{title}</strong>
      {text && <p>{text}</p>}
      {children && <div class="row wrap">{children}</div>}
    </div>
  );
}

export function Failed({ error, retry }: { error: Error; retry(): unknown }): VNode {
  return (
    <Empty icon={CircleAlert} title={t("This could not be loaded")} text={error.message}>
      <Button icon={RotateCw} onClick={retry}>
        {t("Retry")}
      </Button>
    </Empty>
  );
}

export function Loading(): VNode {
  return (
    <div class="loading" role="status" aria-label={t("Loading")}>
      <Spinner />
    </div>
  );
}

/** Shows a resource once it is there, and until then a spinner or what went wrong. */
export function Loaded<Value>({
  of,
  children,
}: {
  of: Resource<Value>;
  children(data: Value): ComponentChildren;
}): VNode {
  if (of.data !== undefined) return <>{children(of.data)}</>;
  return of.error ? <Failed error={of.error} retry={of.reload} /> : <Loading />;
}
