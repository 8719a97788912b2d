import { Check, Copy } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../core/i18n.ts";
import { Button } from "./button.tsx";

export async function copyText(text: string): Promise<void> {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // A bus on another machine is often plain HTTP, where there is no navigator.clipboard.
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  document.execCommand("copy");
}

export function CopyButton({ text }: { text: string }): VNode {
  const [isCopied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await copyText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <Button
      kind="ghost"
      small
      icon={isCopied ? Check : Copy}
      label={isCopied ? t("Copied") : t("Copy")}
      onClick={copy}
    />
  );
}

/** A command or a piece of config to copy. */
export function Snippet({ text }: { text: string }): VNode {
  return (
    <div class="snippet">
      <pre>{text}</pre>
      <CopyButton text={text} />
    </div>
  );
}
