import type { VNode } from "preact";
import { agentPages } from "../agents/pages.ts";
import { t } from "../core/i18n.ts";
import { place } from "../core/router.ts";
import { PageBar } from "../ui/page.tsx";
import type { SettingsPage } from "./page-type.ts";

const PAGES: SettingsPage[] = [...agentPages];

export function Settings(): VNode {
  const [, id, ...rest] = place.value.parts;
  const current = PAGES.find((page) => page.id === id) ?? PAGES[0];
  return (
    <>
      <PageBar title={t("Settings")} />
      <div class="settings">
        <nav aria-label={t("Settings")}>
          {PAGES.map(({ id, label, icon: Icon }) => (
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
