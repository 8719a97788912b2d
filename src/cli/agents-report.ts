import type { AdapterView, Preflight } from "../adapters/views.ts";
import { type Output, type Piece, styled } from "./output.ts";

export const adapterPath = (id: string): string => `/api/adapters/${encodeURIComponent(id)}`;

export function statusOf({ enabled, launchable, upgradable, installable, custom }: AdapterView): Piece {
  if (!enabled) return styled("dim", "disabled");
  if (launchable) return upgradable ? styled("yellow", "upgradable") : styled("green", "installed");
  return installable || !custom ? styled("dim", "not installed") : styled("red", "cannot launch");
}

export function versionsOf({ remote_version, installed_version, install }: AdapterView): string {
  const local = `Local: ${installed_version ?? (install ? "unknown version" : "not installed")}`;
  return remote_version ? `Remote: ${remote_version} · ${local}` : local;
}

const MARKS = { pass: styled("green", "ok  "), fail: styled("red", "FAIL"), skip: styled("dim", "-   ") };

export function printCheck(out: Output, check: { id: string; status: keyof typeof MARKS; detail: string }): void {
  const detail = check.detail
    .replace(/^`{3,}\n?/gm, "")
    .trimEnd()
    .replace(/\n+/g, `\n${" ".repeat(18)}`);
  out.print("  ", MARKS[check.status], `  ${check.id.padEnd(10)}${detail}`);
}

export function printPreflight(out: Output, { adapter, checks }: Preflight): void {
  const hint = adapter.upgradable && adapter.installable ? ` · "parley agents upgrade ${adapter.id}" upgrades it` : "";
  out.print(styled("bold", `${adapter.name} (${adapter.id})`), `  ${versionsOf(adapter)}${hint}`);
  for (const check of checks) printCheck(out, check);
}
