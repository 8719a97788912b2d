import { signal } from "@preact/signals";
import { PanelLeft } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { t } from "../core/i18n.ts";
import { Button } from "./button.tsx";

export const pageTitle = signal("");
/** On a narrow screen the sidebar is a drawer. */
export const isDrawerOpen = signal(false);

/** The bar at the top of every page. `title` also names the browser's tab. */
export function PageBar({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  useEffect(() => {
    pageTitle.value = title;
  }, [title]);
  return (
    <header class="page-bar">
      <Button
        kind="ghost"
        class="drawer-button"
        icon={PanelLeft}
        label={t("Show the sidebar")}
        onClick={() => (isDrawerOpen.value = true)}
      />
      <h1 class="clip" title={title}>
        {title}
      </h1>
      {children}
    </header>
  );
}

export function Page({
  title,
  actions,
  children,
}: {
  title: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <>
      <PageBar title={title}>
        <span class="grow" />
        {actions}
      </PageBar>
      <div class="page-scroll">
        <div class="page">{children}</div>
      </div>
    </>
  );
}

interface SectionProps {
  title: string;
  text?: string;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Section({ title, text, actions, children }: SectionProps): VNode {
  return (
    <section class="section">
      <header>
        <div class="grow">
          <h2>{title}</h2>
          {text && <p class="muted">{text}</p>}
        </div>
        {actions}
      </header>
      {children}
    </section>
  );
}
