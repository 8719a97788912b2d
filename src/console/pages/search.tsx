import { Search, SearchX, X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { SearchHit, SearchResults } from "../../bus/search.ts";
import { path } from "../core/api.ts";
import { age, dateTimeOf } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { navigate, place, threadUrl } from "../core/router.ts";
import { operatorName } from "../state/labels.ts";
import { knownThread } from "../state/threads.ts";
import { Button } from "../ui/button.tsx";
import { isComposing, moveFocus } from "../ui/keys.ts";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

const PAUSE_MS = 150;
const MOST = 100;

function highlighted({ snippet, highlights }: SearchHit): ComponentChildren {
  const edges = [0, ...highlights.flat(), snippet.length];
  return edges.slice(1).map((end, at) => {
    const piece = snippet.slice(edges[at], end);
    return at % 2 ? <mark key={end}>{piece}</mark> : piece;
  });
}

function Hits({ hits }: { hits: SearchHit[] }): VNode {
  if (!hits.length)
    return (
      <Empty
        icon={SearchX}
        title={t("No message matches")}
        text={t("Try fewer words, or end one with * to match its start.")}
      />
    );
  return (
    <div class="list hits">
      {hits.map((hit) => (
        <a key={hit.message_id} href={threadUrl(hit.thread_id, hit.seq)}>
          <span class="row">
            <strong class="clip">{hit.thread_topic}</strong>
            <span class="hint clip grow">{hit.author === "operator" ? operatorName() : hit.author}</span>
            <span class="hint" title={dateTimeOf(hit.created_at)}>
              {age(hit.created_at)}
            </span>
          </span>
          <span class="muted">{highlighted(hit)}</span>
        </a>
      ))}
      {hits.length === MOST && (
        <p class="hint">{t("These are the best {count}. Add a word to narrow them down.", { count: MOST })}</p>
      )}
    </div>
  );
}

export function SearchPage(): VNode {
  const { query } = place.value;
  const [asked, threadId] = [query.get("q")?.trim() ?? "", query.get("thread")];
  const [text, setText] = useState(asked);
  const [box, timer] = [useRef<HTMLInputElement>(null), useRef<ReturnType<typeof setTimeout>>(undefined)];
  const scope = threadId ? path`&thread_id=${threadId}` : "";
  const found = useResource<SearchResults>(asked ? path`/api/search?q=${asked}&limit=${MOST}` + scope : undefined);
  useEffect(() => {
    box.current?.focus();
    if (asked !== text.trim()) setText(asked);
  }, [query]);
  useEffect(() => () => clearTimeout(timer.current), []);

  function type(typed: string): void {
    setText(typed);
    clearTimeout(timer.current);
    const to = path`/search?q=${typed}` + (threadId ? path`&thread=${threadId}` : "");
    timer.current = setTimeout(() => navigate(to, { replace: true }), PAUSE_MS);
  }

  return (
    <Page title={t("Search")}>
      <search class="stack" onKeyDown={(event) => isComposing(event) || moveFocus(event, "input, a")}>
        <div class="search-box">
          <Search />
          <input
            ref={box}
            type="search"
            aria-label={t("Search messages")}
            placeholder={t("Search messages")}
            value={text}
            onInput={(event) => type(event.currentTarget.value)}
          />
          {threadId && (
            <Button small icon={X} title={t("Search all threads")} onClick={() => navigate(path`/search?q=${text}`)}>
              <span class="clip">{knownThread(threadId)?.topic ?? t("This thread")}</span>
            </Button>
          )}
        </div>
        {asked ? (
          <Loaded of={found}>{({ results }) => <Hits hits={results} />}</Loaded>
        ) : (
          <p class="hint">
            {t("Words match in any order. Put a phrase in quotes, or end a word with * to match its start.")}
          </p>
        )}
      </search>
    </Page>
  );
}
