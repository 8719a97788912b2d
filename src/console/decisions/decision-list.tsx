import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { DecisionView } from "../../bus/decisions.ts";
import { DecisionCard } from "./decision-card.tsx";

/** Longer than it takes to notice that the screen has changed. */
const SETTLE_MS = 600;

/**
 * When a decision comes or goes, another button is under the pointer and another card may have the focus. So none
 * takes an answer until the list has been still for a moment.
 */
export function DecisionList({ list, threadId }: { list: DecisionView[]; threadId?: string }): VNode {
  const arrangement = useMemo(() => Symbol(), [list.map(({ id }) => id).join()]);
  const [settled, setSettled] = useState<symbol>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(arrangement), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [arrangement]);
  return (
    <>
      {list.map((decision) => (
        <DecisionCard
          key={decision.id}
          decision={decision}
          showsThread={decision.thread_id !== threadId}
          isReady={settled === arrangement}
        />
      ))}
    </>
  );
}
