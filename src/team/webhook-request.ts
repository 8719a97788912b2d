import { codeOf, ParleyError } from "../errors.ts";

export interface Notice {
  event: "decision" | "quiet" | "done" | "test";
  title: string;
  message: string;
  /** Where the console shows it. */
  url: string;
  thread_id?: string;
}

const TIMEOUT_MS = 10_000;

/** Slack reads pings and links from `<…>`, and chat servers that imitate it read them from a bare `@channel`. */
const forSlack = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("@", "@\u200B");

/**
 * Slack shows the body's `text`. ntfy fills the templates in the headers from the body, so that no header holds
 * anyone's words. The error never quotes the address or the reply, since the address is a secret.
 */
export async function sendNotice(address: string, notice: Notice, signal: AbortSignal): Promise<void> {
  const text = `${forSlack(`${notice.title}\n${notice.message}`)}\n${notice.url}`;
  const failed = (why: string): ParleyError =>
    new ParleyError("UPSTREAM_FAILED", `The webhook ${why}. Check the setting webhookUrl.`);
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(address, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "x-template": "yes",
      "x-title": "{{.title}}",
      "x-message": "{{.message}}",
      "x-click": notice.url,
      "x-priority": notice.event === "decision" ? "high" : "default",
    },
    body: JSON.stringify({ ...notice, text, mrkdwn: false, unfurl_links: false, unfurl_media: false }),
    redirect: "manual",
    signal: AbortSignal.any([signal, timeout]),
  }).catch((error) => {
    throw failed(
      timeout.aborted ? "did not answer in time" : `could not be reached (${codeOf(error) ?? "no reason given"})`,
    );
  });
  await response.body?.cancel();
  if (!response.ok) throw failed(`answered ${response.status}`);
}
