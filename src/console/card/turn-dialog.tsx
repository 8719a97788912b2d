import { Download } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { SeatView, TurnDetail } from "../../team/views.ts";
import { download, messageOf, path, request } from "../core/api.ts";
import { dateTimeOf } from "../core/format.ts";
import { plural, t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { Output } from "../text/code.tsx";
import { Markdown } from "../text/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Fold } from "../ui/fold.tsx";
import { Loaded, Loading, Notice } from "../ui/states.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { outcomeOf } from "./finished-turn.tsx";
import type { TurnTab } from "./open-turn.tsx";
import { Steps } from "./steps.tsx";

const SHOWN_CHARACTERS = 100_000;

/** A transcript can be 100 MB, so only its start is read. */
async function readStart(url: string): Promise<string> {
  const body = (await request(url)).body as ReadableStream<BufferSource>;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    text += next.value;
    if (text.length > SHOWN_CHARACTERS) await reader.cancel();
  }
  return text;
}

function indented(line: string): string {
  try {
    return JSON.stringify(JSON.parse(line), null, 2);
  } catch {
    // The last line may be cut short.
    return line;
  }
}

function Transcript({ id }: { id: string }): VNode {
  const url = path`/api/turns/${id}/transcript`;
  const [text, setText] = useState<string>();
  useEffect(() => void readStart(url).catch(messageOf).then(setText), [url]);
  if (text === undefined) return <Loading />;
  if (!text) return <p class="muted">{t("The agent was never prompted, so there is no transcript.")}</p>;
  return (
    <div class="stack">
      <div class="transcript">
        {text
          .slice(0, SHOWN_CHARACTERS)
          .trimEnd()
          .split("\n")
          .map((line, at) => (
            <Fold key={at} class="step" summary={<code class="clip">{line.slice(0, 200)}</code>}>
              {() => <Output text={indented(line)} />}
            </Fold>
          ))}
      </div>
      <div class="row">
        <Button small icon={Download} onClick={() => download(url, `turn-${id}.jsonl`)}>
          {t("Download")}
        </Button>
        {text.length > SHOWN_CHARACTERS && (
          <span class="hint">{t("This is only the start. The download has all of it.")}</span>
        )}
      </div>
    </div>
  );
}

export function TurnDialog({ id, firstTab, onClose }: { id: string; firstTab: TurnTab; onClose(): void }): VNode {
  const detail = useResource<TurnDetail>(
    path`/api/turns/${id}`,
    ({ type, payload }) => type === "turn.ended" && payload.id === id,
  );
  const seat = useResource<SeatView>(detail.data && path`/api/seats/${detail.data.seat_id}`).data;
  const [tab, setTab] = useState(firstTab);
  const tabs: { value: TurnTab; label: string }[] = [
    { value: "steps", label: t("Steps") },
    { value: "transcript", label: t("Transcript") },
    { value: "stderr", label: "stderr" },
  ];
  return (
    <Dialog title={t("Turn of {name}", { name: detail.data?.handle ?? "…" })} size="large" onClose={onClose}>
      <Loaded of={detail}>
        {(turn) => (
          <div class="stack tight">
            <p class="muted">
              {dateTimeOf(turn.started_at)} · {outcomeOf(turn)}
              {turn.ignored_lines > 0 &&
                ` · ${plural(turn.ignored_lines, "{count} line ignored", "{count} lines ignored")}`}
            </p>
            {turn.error && (
              <Notice tone="bad">
                <Markdown text={turn.error} />
              </Notice>
            )}
            <Tabs label={t("Turn of {name}", { name: turn.handle })} tabs={tabs} value={tab} onChange={setTab}>
              {tab === "steps" &&
                (turn.card.parts.length ? (
                  <Steps card={turn.card} root={seat?.workspace} last={100} withText />
                ) : (
                  <p class="muted">{t("No output")}</p>
                ))}
              {tab === "transcript" && <Transcript id={id} />}
              {tab === "stderr" &&
                (turn.stderr ? <Output text={turn.stderr} /> : <p class="muted">{t("No output")}</p>)}
            </Tabs>
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}
