import { signal } from "@preact/signals";
import type { ComponentType, VNode } from "preact";
import { t } from "../core/i18n.ts";
import { Failed, Loading } from "./states.tsx";

/** A component whose code is fetched when it is first shown. */
export function lazy<Props extends object>(load: () => Promise<ComponentType<Props>>): (props: Props) => VNode {
  const loaded = signal<ComponentType<Props> | Error | undefined>(undefined);
  let isAsked = false;
  return (props) => {
    if (!isAsked)
      load().then(
        (component) => (loaded.value = component),
        () => (loaded.value = new Error(t("Parley has stopped, or has been upgraded since this page was opened."))),
      );
    isAsked = true;
    const Component = loaded.value;
    if (Component instanceof Error) return <Failed error={Component} retry={() => location.reload()} />;
    return Component ? <Component {...props} /> : <Loading />;
  };
}
