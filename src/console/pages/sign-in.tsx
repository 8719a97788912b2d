import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { request } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { keepToken, linkError, redeem } from "../core/session.ts";
import { Button } from "../ui/button.tsx";
import { Snippet } from "../ui/copy.tsx";
import { Form, TextField } from "../ui/fields.tsx";
import { Section } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";

async function signIn(pasted: string): Promise<void> {
  const code = pasted.match(/#sign-in=([\w-]+)/)?.[1];
  if (code) await redeem(code);
  else {
    await request("/api/status", { headers: { authorization: `Bearer ${encodeURI(pasted)}` } });
    keepToken(pasted);
  }
  location.reload();
}

export function SignIn(): VNode {
  const [pasted, setPasted] = useState("");
  return (
    <Section
      title={t("Sign in")}
      text={t("Run this on the machine where Parley runs. It opens a link that signs a browser in.")}
    >
      {linkError.value && <Notice tone="warn">{linkError.value}</Notice>}
      <Snippet text="parley open" />
      <Form
        onSubmit={() => signIn(pasted.trim())}
        actions={(isBusy) => (
          <Button type="submit" kind="primary" busy={isBusy}>
            {t("Sign in")}
          </Button>
        )}
      >
        <TextField
          type="password"
          label={t("Or paste a link or a token")}
          hint={t("“parley open --print” prints a link for a browser on another machine.")}
          value={pasted}
          onChange={setPasted}
          required
        />
      </Form>
    </Section>
  );
}

export function SignInNotice(): VNode {
  return (
    <Notice>
      {t("You can read, but not write. To sign in, run “parley open”.")}{" "}
      <a class="link" href="/">
        {t("Other ways to sign in")}
      </a>
    </Notice>
  );
}
