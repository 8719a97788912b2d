import type { ParticipantView } from "../../bus/participants.ts";
import type { ThreadState } from "../../bus/threads.ts";
import type { SeatView } from "../../team/views.ts";
import { t } from "../core/i18n.ts";
import { isOperator } from "../core/session.ts";

export type Policy = SeatView["permissions"];
export type Presence = SeatView["status"] | ParticipantView["status"];

export const stateNames = (): Record<ThreadState, string> => ({
  discuss: t("Discuss"),
  implement: t("Implement"),
  review: t("Review"),
  done: t("Done"),
  closed: t("Closed"),
  archived: t("Archived"),
});

export const presenceNames = (): Record<Presence, string> => ({
  starting: t("Starting"),
  working: t("Working"),
  blocked: t("Needs you"),
  waiting: t("Waiting"),
  idle: t("Idle"),
  asleep: t("Idle"),
  stopped: t("Stopped"),
  failed: t("Failed"),
  offline: t("Offline"),
});

export const policyNames = (): Record<Policy, string> => ({
  workspace: t("Edit workspace"),
  ask: t("Always ask"),
  "read-only": t("Read only"),
  allow: t("Allow everything"),
});

export const policyHints = (): Record<Policy, string> => ({
  workspace: t("Reads and edits inside the folder. Asks before anything else."),
  ask: t("Asks before every read, edit and command."),
  "read-only": t("Reads inside the folder. Everything else is rejected."),
  allow: t("Runs any command and edits any file without asking."),
});

/** A table of names as the options of a select or a menu. */
export const choicesOf = <Value extends string>(names: Record<Value, string>): { value: Value; label: string }[] =>
  Object.entries<string>(names).map(([value, label]) => ({ value: value as Value, label }));

export const operatorName = (): string => (isOperator.value ? t("You") : t("Operator"));
