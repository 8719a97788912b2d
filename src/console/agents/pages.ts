import type { SettingsPage } from "../settings/page-type.ts";

export const agentPages: SettingsPage[] = [];
