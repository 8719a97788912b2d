import type { MessageWindow } from "./message-window.ts";

const AT_END_PX = 48;
/** The next page is read this far before the reader gets to it. */
const READ_AHEAD_PX = 700;

export interface Scrolling {
  /** Puts the reader back in place after the content has changed. */
  hold(): void;
  /** Scrolls to an element of the content, and holds that place. */
  goTo(element: HTMLElement): void;
  stop(): void;
}

/** Follows the end of the thread while the reader is there, and otherwise keeps what they are reading still. */
export function keepPlace(scroller: HTMLElement, content: HTMLElement, messages: MessageWindow): Scrolling {
  const { isFollowing, hasOlder, hasNewer } = messages;
  let anchor: { element: HTMLElement; top: number } | undefined;
  let scrolled = 0;
  const toEnd = (): number => scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;

  function note(): void {
    scrolled = scroller.scrollTop;
    const element = [...content.querySelectorAll("article")].find(
      (each) => each.offsetTop + each.offsetHeight > scrolled,
    );
    anchor = element && { element, top: element.offsetTop };
    if (hasOlder.peek() && scrolled < READ_AHEAD_PX) messages.showOlder().catch(console.debug);
    else if (hasNewer.peek() && toEnd() < READ_AHEAD_PX) messages.showNewer().catch(console.debug);
  }

  function hold(): void {
    const moved = anchor?.element.isConnected ? anchor.element.offsetTop - anchor.top : 0;
    if (isFollowing.peek()) scroller.scrollTop = scroller.scrollHeight;
    else if (moved) scroller.scrollTop = scrolled + moved;
    if (toEnd() < 1 && messages.loaded.peek() && !hasNewer.peek()) isFollowing.value = true;
    note();
  }

  function onScroll(): void {
    if (scroller.scrollTop === scrolled) return;
    // Content that grows also leaves the reader short of the end, but only the reader scrolls up.
    if (scroller.scrollTop < scrolled) isFollowing.value &&= toEnd() < 2;
    else if (toEnd() < AT_END_PX && !hasNewer.peek()) isFollowing.value = true;
    note();
  }

  /** What the reader unfolds must not be carried off the screen. */
  function onClick({ target }: Event): void {
    if ((target as Element).closest(".fold > [aria-expanded=false], .markdown > button")) isFollowing.value = false;
  }

  const sizes = new ResizeObserver(hold);
  sizes.observe(content);
  sizes.observe(scroller);
  scroller.addEventListener("scroll", onScroll, { passive: true });
  content.addEventListener("click", onClick, { capture: true });

  return {
    hold,
    goTo(element) {
      isFollowing.value = false;
      scroller.scrollTop = element.offsetTop - scroller.clientHeight / 4;
      note();
      anchor = { element, top: element.offsetTop };
    },
    stop: () => sizes.disconnect(),
  };
}
