import type { VNode } from "preact";
import { connection } from "./core/events.ts";
import { Dialogs } from "./ui/dialog.tsx";
import { lazy } from "./ui/lazy.tsx";
import { Loading } from "./ui/states.tsx";
import { Toasts } from "./ui/toast.tsx";

const Settings = lazy(async () => (await import("./settings/settings.tsx")).Settings);

export function App(): VNode {
  if (connection.value === "connecting") return <Loading />;
  return (
    <div class="app">
      <main>
        <Settings />
      </main>
      <Dialogs />
      <Toasts />
    </div>
  );
}
