import { Cable, Import, LayoutTemplate, Palette, SlidersHorizontal } from "lucide-preact";
import type { VNode } from "preact";
import { agentPages } from "../agents/pages.ts";
import { t } from "../core/i18n.ts";
import { place } from "../core/router.ts";
import { isOperator } from "../core/session.ts";
import { PageBar } from "../ui/page.tsx";
import { Connections } from "./connections.tsx";
import { General } from "./general.tsx";
import { Imports } from "./imports.tsx";
import type { SettingsPage } from "./page-type.ts";
import { Preferences } from "./preferences.tsx";
import { Templates } from "./templates.tsx";

export function settingsPages(): SettingsPage[] {
  const preferences = { id: "preferences", label: () => t("Preferences"), icon: Palette, Page: Preferences };
  if (!isOperator.value) return [preferences];
  return [
    preferences,
    { id: "general", label: () => t("General"), icon: SlidersHorizontal, Page: General },
    ...agentPages,
    { id: "templates", label: () => t("Templates"), icon: LayoutTemplate, Page: Templates },
    { id: "connections", label: () => t("Connections"), icon: Cable, Page: Connections },
    { id: "import", label: () => t("Import"), icon: Import, Page: Imports },
  ];
}

export function Settings(): VNode {
  const [, id, ...rest] = place.value.parts;
  const pages = settingsPages();
  const current = pages.find((page) => page.id === id) ?? pages[0];
  return (
    <>
      <PageBar title={t("Settings")} />
      <div class="settings">
        <nav aria-label={t("Settings")}>
          {pages.map(({ id, label, icon: Icon }) => (
            <a
              key={id}
              class="nav-item"
              href={`/settings/${id}`}
              aria-current={id === current?.id ? "page" : undefined}
            >
              <Icon />
              {label()}
            </a>
          ))}
        </nav>
        <div class="page-scroll">
          <div class="page">{current && <current.Page key={current.id} rest={rest} />}</div>
        </div>
      </div>
    </>
  );
}
