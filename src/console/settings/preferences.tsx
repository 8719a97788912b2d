import type { ComponentChildren, VNode } from "preact";
import { LANGUAGES, languageChoice, t } from "../core/i18n.ts";
import { isOperator, signOut, status } from "../core/session.ts";
import { themeChoice } from "../core/theme.ts";
import { SignIn } from "../pages/sign-in.tsx";
import { wantsNotifications } from "../state/decisions.ts";
import { choicesOf } from "../state/labels.ts";
import { Button } from "../ui/button.tsx";
import { Check, Select } from "../ui/fields.tsx";
import { Section } from "../ui/page.tsx";
import { attempt } from "../ui/toast.tsx";

export async function setNotifications(isWanted: boolean): Promise<void> {
  wantsNotifications.value = isWanted;
  if (!isWanted || (await window.Notification?.requestPermission()) === "granted") return;
  wantsNotifications.value = false;
  throw new Error(t("The browser does not allow notifications here. Allow them in its settings for this site."));
}

/** A setting's name and meaning, with its control beside them. */
export function SettingRow({
  name,
  hint,
  children,
}: {
  name: string;
  hint?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <div class="setting">
      <div class="grow">
        {name}
        <span class="hint">{hint}</span>
      </div>
      <div class="setting-control">{children}</div>
    </div>
  );
}

export function Preferences(): VNode {
  const themes = choicesOf({ auto: t("Same as the system"), light: t("Light"), dark: t("Dark") });
  const languages = choicesOf({ auto: t("Same as the browser"), ...LANGUAGES });
  const home = typeof status.value === "object" && status.value.home;
  return (
    <>
      <Section title={t("Preferences")} text={t("These apply to this browser only.")}>
        <div class="list">
          <SettingRow name={t("Theme")}>
            <Select
              hideLabel
              label={t("Theme")}
              value={themeChoice.value}
              options={themes}
              onChange={(theme) => (themeChoice.value = theme)}
            />
          </SettingRow>
          <SettingRow name={t("Language")}>
            <Select
              hideLabel
              label={t("Language")}
              value={languageChoice.value}
              options={languages}
              onChange={(code) => (languageChoice.value = code)}
            />
          </SettingRow>
          <SettingRow name={t("Notifications")} hint={t("When something needs you while you are in another window.")}>
            <Check
              hideLabel
              kind="switch"
              label={t("Notifications")}
              checked={wantsNotifications.value}
              onChange={(isOn) => attempt(() => setNotifications(isOn))}
            />
          </SettingRow>
          {home && (
            <SettingRow name={t("Signed in as the operator")} hint={t("Parley keeps its data in {home}.", { home })}>
              <Button onClick={signOut}>{t("Sign out")}</Button>
            </SettingRow>
          )}
        </div>
      </Section>
      {!isOperator.value && <SignIn />}
    </>
  );
}
