import { ArrowUp, Download } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { AdapterView, InstallProgress } from "../../adapters/views.ts";
import { api, messageOf, path } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { useEvents } from "../core/resource.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/states.tsx";
import { attempt } from "../ui/toast.tsx";

const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

function Progress({ id, first }: { id: string; first: InstallProgress }): VNode {
  const [{ step, text, bytes, total }, setProgress] = useState(first);
  useEvents(({ type, payload }) => type === "adapter.progress" && payload.id === id && setProgress(payload));
  const labels = {
    preparing: t("Installing…"),
    installing: t("Installing…"),
    downloading: t("Downloading…"),
    unpacking: t("Unpacking…"),
  };
  const amount = [bytes, total].flatMap((each) => (each ? megabytes(each) : [])).join(" / ");
  return (
    <div class="stack tight">
      <progress aria-label={labels[step]} {...(total && { value: bytes, max: total })} />
      <span class="hint clip">
        {labels[step]} {text ?? amount}
      </span>
    </div>
  );
}

function versions({ remote_version, installed_version, install }: AdapterView): string {
  const local = installed_version && t("Local: {version}", { version: installed_version });
  const remote = remote_version && t("Remote: {version}", { version: remote_version });
  return [remote, local ?? (install ? t("Installed") : t("Not installed"))].filter(Boolean).join(" · ");
}

function whereFrom({ install, installable, upgradable, channel, source }: AdapterView): string {
  if (upgradable && source === "manual") return t("Its distribution has changed since it was installed.");
  if (upgradable) return t("A newer version is available.");
  if (install === "managed") return t("Installed in Parley's home.");
  if (install === "system") return t("Found on this machine. Parley does not manage this copy.");
  return installable ? t("Parley installs it into its own home.") : t("Launched via {channel}.", { channel });
}

export function VersionRow({ adapter }: { adapter: AdapterView }): VNode {
  const { id, install, installable, upgradable, progress, problem } = adapter;
  const [failure, setFailure] = useState<string>();
  const url = path`/api/adapters/${id}`;
  useEffect(() => void attempt(() => api.post(`${url}/versions`)), [url]);

  async function run(): Promise<void> {
    setFailure(undefined);
    await api.post(`${url}/install`).catch((error: unknown) => setFailure(messageOf(error)));
  }

  const label = upgradable ? t("Upgrade") : install === "managed" ? t("Reinstall") : t("Install");
  return (
    <div class="card stack">
      <div class="row wrap">
        <div class="grow wide">
          <strong>{versions(adapter)}</strong>
          <span class="hint">{whereFrom(adapter)}</span>
        </div>
        {progress && <Button onClick={() => api.delete(`${url}/install`)}>{t("Cancel")}</Button>}
        {!progress && install === "managed" && (
          <Button onClick={() => api.post(`${url}/uninstall`)}>{t("Uninstall")}</Button>
        )}
        {!progress && installable && (
          <Button
            kind={upgradable || !install ? "primary" : undefined}
            icon={upgradable ? ArrowUp : Download}
            onClick={run}
          >
            {label}
          </Button>
        )}
      </div>
      {progress && <Progress id={id} first={progress} />}
      {failure && (
        <Notice tone="bad">
          <span class="agent-output">{failure}</span>
        </Notice>
      )}
      {problem && !installable && <Notice tone="warn">{problem}</Notice>}
    </div>
  );
}
