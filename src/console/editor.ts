import { effect } from "@preact/signals";
import { navigate, place } from "./core/router.ts";
import { editorTheme } from "./core/theme.ts";
import { pageTitle } from "./ui/page.tsx";

/** Lets an editor that frames the console steer it, and tells it what is showing. */
export function talkToEditor(): void {
  window.addEventListener("message", ({ source, data }) => {
    if (source !== parent) return;
    if (data?.type === "parley.theme") editorTheme.value = data.theme;
    if (data?.type === "parley.navigate" && /^\/(\w|$)/.test(data.path)) navigate(data.path);
  });
  effect(() => {
    const route = { type: "parley.route", path: `/${place.value.parts.join("/")}`, title: pageTitle.value };
    parent.postMessage(route, "*");
  });
}
