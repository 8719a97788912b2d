import { t } from "../core/i18n.ts";

/** Names for the bus's settings, by group. One that is not named here is shown at the end, by its key. */
export const settingGroups = (): [title: string, names: Record<string, string>][] => [
  [
    t("Teamwork"),
    {
      permissions: t("Permissions of a new agent"),
      turn_limit: t("Turns before a pause"),
      language: t("Language of agents"),
      ask: t("Questions"),
      lookup: t("Looking up other threads"),
      feedback: t("Feedback during a turn"),
      delegation: t("Delegation"),
      delegation_depth: t("Depth of delegation"),
      delegation_concurrency: t("Tasks at once"),
    },
  ],
  [t("Away from the desk"), { webhook_url: t("Webhook"), webhook_quiet_timeout: t("Quiet time before the webhook") }],
  [
    t("Launched agents"),
    {
      permission_timeout: t("Time to answer a permission"),
      seat_idle_timeout: t("Idle time"),
      handshake_timeout: t("Time to start"),
      silence_timeout: t("Longest silence"),
      quiet_timeout: t("Quiet time that ends a turn"),
      cursor_agent_command: t("Cursor's command"),
      copilot_command: t("Copilot's command"),
      registry_url: t("Registry"),
      unpack_limit: t("Largest download"),
    },
  ],
  [
    t("Messages"),
    {
      content_filter_enabled: t("Secret filter"),
      rate_limit: t("Rate limit"),
      wait_timeout: t("Length of a wait"),
      heartbeat_timeout: t("Time until offline"),
      seq_tolerance: t("Missed messages allowed"),
      thread_timeout: t("Close idle threads"),
    },
  ],
  [t("Server"), { host: t("Address"), port: t("Port"), open_browser: t("Open the console at first start") }],
];
