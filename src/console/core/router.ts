import { signal } from "@preact/signals";
import { path } from "./api.ts";
import { isFramed } from "./storage.ts";

export interface Place {
  /** `/threads/abc/7` is `["threads", "abc", "7"]`. */
  parts: string[];
  query: URLSearchParams;
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    // An address typed with a stray % names nothing, and its page says so.
    return part;
  }
}

const here = (): Place => ({
  parts: location.pathname.split("/").filter(Boolean).map(decoded),
  query: new URLSearchParams(location.search),
});

export const place = signal(here());

/** What an editor that frames the console passed in its address. */
export const embedding = isFramed ? place.value.query : new URLSearchParams();

export const threadUrl = (id: string, seq?: number): string =>
  seq === undefined ? path`/threads/${id}` : path`/threads/${id}/${seq}`;

export function navigate(to: string, { replace = false } = {}): void {
  const url = new URL(to, location.href);
  // Without these, a reload of the frame would be refused.
  for (const name of ["embed", "workspace"]) {
    const value = embedding.get(name);
    if (value && !url.searchParams.has(name)) url.searchParams.set(name, value);
  }
  history[replace || url.href === location.href ? "replaceState" : "pushState"](null, "", url);
  place.value = here();
}

/** Makes plain links to the console's own pages work without a page load. */
export function startRouter(): void {
  window.addEventListener("popstate", () => (place.value = here()));
  window.addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (!link?.href || link.download || event.defaultPrevented) return;
    if (link.target) {
      if (!isFramed) return;
      parent.postMessage({ type: "parley.open", url: link.href }, "*");
    } else {
      if (event.metaKey || event.ctrlKey || event.shiftKey || link.origin !== location.origin) return;
      navigate(link.href);
    }
    event.preventDefault();
  });
}
