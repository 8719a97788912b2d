import { Command, Inbox, ListFilter, type LucideIcon, Search, Settings, SquarePen, Trash } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { t } from "../core/i18n.ts";
import { navigate, place } from "../core/router.ts";
import { isOperator } from "../core/session.ts";
import { openNewThread } from "../people/open.tsx";
import { openPalette } from "../shortcuts.tsx";
import { decisions } from "../state/decisions.ts";
import { choicesOf, stateNames } from "../state/labels.ts";
import { filter, topicFilter } from "../state/threads.ts";
import { Button, classes } from "../ui/button.tsx";
import { MODIFIER } from "../ui/keys.ts";
import { Menu } from "../ui/menu.tsx";
import { isDrawerOpen } from "../ui/page.tsx";
import { ThreadList } from "./thread-list.tsx";

interface LinkProps {
  to: string;
  icon: LucideIcon;
  label: string;
  isLoud?: boolean;
  children?: ComponentChildren;
}

function NavLink({ to, icon: Icon, label, isLoud, children }: LinkProps): VNode {
  return (
    <a
      class={classes("nav-item", isLoud && "loud")}
      href={`/${to}`}
      aria-current={place.value.parts[0] === to ? "page" : undefined}
    >
      <Icon />
      <span class="grow">{label}</span>
      {children}
    </a>
  );
}

function Filters(): VNode {
  const names = { all: t("All threads"), unread: t("Unread"), ...stateNames() };
  const items = choicesOf(names).map(({ value, label }) => ({
    label,
    checked: value === filter.value,
    divided: value === "discuss",
    run: () => (filter.value = value),
  }));
  return (
    <div class="filters">
      <input
        type="search"
        aria-label={t("Filter threads")}
        placeholder={t("Filter threads")}
        value={topicFilter.value}
        onInput={(event) => (topicFilter.value = event.currentTarget.value)}
      />
      <Menu
        small
        icon={ListFilter}
        label={t("Show: {name}", { name: names[filter.value] })}
        items={[
          ...items,
          isOperator.value && { label: t("Trash"), icon: Trash, divided: true, run: () => navigate("/trash") },
        ]}
      >
        {filter.value !== "all" && names[filter.value]}
      </Menu>
    </div>
  );
}

export function Sidebar(): VNode {
  const waiting = decisions.value.length;
  const close = (): void => {
    isDrawerOpen.value = false;
  };
  return (
    <>
      {isDrawerOpen.value && <button type="button" class="scrim" aria-label={t("Close")} onClick={close} />}
      <aside class={classes("sidebar", isDrawerOpen.value && "open")} aria-label={t("Sidebar")}>
        <header>
          <a class="brand" href="/">
            Parley
          </a>
          <Button
            kind="ghost"
            small
            icon={Command}
            label={`${t("Command palette")} (${MODIFIER}K)`}
            onClick={openPalette}
          />
        </header>
        <nav aria-label={t("Pages")}>
          {isOperator.value && (
            <button type="button" class="nav-item" onClick={() => openNewThread()}>
              <SquarePen />
              {t("New thread")}
            </button>
          )}
          <NavLink to="search" icon={Search} label={t("Search")} />
          {isOperator.value && (
            <NavLink to="needs-you" icon={Inbox} label={t("Needs you")} isLoud={waiting > 0}>
              {waiting > 0 && <span class="count">{waiting}</span>}
            </NavLink>
          )}
        </nav>
        <Filters />
        <ThreadList />
        <footer>
          <NavLink to="settings" icon={Settings} label={t("Settings")} />
        </footer>
      </aside>
    </>
  );
}
