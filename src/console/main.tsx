import { render } from "preact";
import "./styles/index.css";
import { App } from "./app.tsx";
import { followEvents } from "./core/events.ts";
import { addMessages } from "./core/i18n.ts";
import { startRouter } from "./core/router.ts";
import { startSession } from "./core/session.ts";
import { isFramed } from "./core/storage.ts";
import { startTheme } from "./core/theme.ts";
import { talkToEditor } from "./editor.ts";

startTheme();
startRouter();
if (isFramed) talkToEditor();
const messages = addMessages({ zh: () => import("./locales/zh.json"), ja: () => import("./locales/ja.json") });
// A top-level await would make the bundler cut the first load into two dozen files.
void Promise.allSettled([startSession(), messages]).then(() => {
  void followEvents();
  render(<App />, document.body);
});
