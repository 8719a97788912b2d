import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { messageOf } from "../../../src/errors.ts";
import type { Bus } from "./bus.ts";

type FromPage =
  | { type: "parley.ready" }
  | { type: "parley.route"; path: string; title: string }
  | { type: "parley.open"; url: string };

/** The webview only frames the console and passes messages. A sign-in code works once, so each load asks for one. */
function page(origin: string): string {
  const nonce = randomUUID();
  return `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; frame-src ${origin}; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'">
<style nonce="${nonce}">iframe { position: fixed; inset: 0; width: 100%; height: 100%; border: 0 }</style>
<iframe title="Parley" allow="clipboard-read; clipboard-write"></iframe>
<script nonce="${nonce}">
  const editor = acquireVsCodeApi();
  const frame = document.querySelector("iframe");
  const bus = ${JSON.stringify(origin)};
  addEventListener("message", ({ origin, data }) => {
    if (origin === bus) editor.postMessage(data);
    else if (origin !== location.origin) return;
    else if (data.type === "parley.load") frame.src = data.url;
    else frame.contentWindow.postMessage(data, bus);
  });
  editor.postMessage({ type: "parley.ready" });
</script>`;
}

function theme(): "light" | "dark" {
  const { kind } = vscode.window.activeColorTheme;
  return kind === vscode.ColorThemeKind.Light || kind === vscode.ColorThemeKind.HighContrastLight ? "light" : "dark";
}

/** Where the window reaches the bus, which in a remote window is a forwarded port. */
async function originOf(url: string): Promise<string> {
  const outside = new URL((await vscode.env.asExternalUri(vscode.Uri.parse(url))).toString(true));
  // code-server offers a proxy under a path, where the console cannot run.
  return outside.pathname === "/" ? outside.origin : url;
}

export function createPanel(bus: Bus, icon: vscode.Uri) {
  let panel: vscode.WebviewPanel | undefined;
  let framed: string | undefined;
  let path = "/";
  let isLoaded = false;

  async function load(): Promise<void> {
    isLoaded = false;
    const link = await bus.signedIn(path);
    const url = new URL(link.pathname + link.search + link.hash, await originOf(link.origin));
    const active = vscode.window.activeTextEditor?.document.uri;
    const folder = (active && vscode.workspace.getWorkspaceFolder(active)) ?? vscode.workspace.workspaceFolders?.[0];
    url.searchParams.set("embed", "vscode");
    url.searchParams.set("theme", theme());
    if (folder) url.searchParams.set("workspace", folder.uri.fsPath);
    await panel?.webview.postMessage({ type: "parley.load", url: url.href });
  }

  function receive(message: FromPage): void {
    if (message.type === "parley.ready") load().catch((error) => vscode.window.showErrorMessage(messageOf(error)));
    if (message.type === "parley.open" && /^(https?|mailto):/.test(message.url))
      void vscode.env.openExternal(vscode.Uri.parse(message.url));
    if (message.type !== "parley.route" || !panel || !/^\/(?![/\\])/.test(message.path)) return;
    [path, isLoaded] = [message.path, true];
    panel.title = message.title;
  }

  /** Frames the bus anew if it has moved. Otherwise the console reconnects by itself. */
  async function frame(): Promise<boolean> {
    const url = bus.current()?.url;
    if (!panel || !url || url === framed) return false;
    framed = url;
    const origin = await originOf(url);
    if (panel) panel.webview.html = page(origin);
    return true;
  }

  function create(): vscode.WebviewPanel {
    const options = { enableScripts: true, enableForms: true, retainContextWhenHidden: true, localResourceRoots: [] };
    const created = vscode.window.createWebviewPanel("parley.chat", "Parley", vscode.ViewColumn.Active, options);
    created.iconPath = icon;
    created.webview.onDidReceiveMessage(receive);
    created.onDidDispose(() => {
      [panel, framed] = [undefined, undefined];
    });
    return created;
  }

  const listeners = vscode.Disposable.from(
    bus.onChange(frame),
    vscode.window.onDidChangeActiveColorTheme(() =>
      panel?.webview.postMessage({ type: "parley.theme", theme: theme() }),
    ),
  );

  return {
    async show(to = path): Promise<void> {
      await bus.start();
      path = to;
      panel ??= create();
      panel.reveal();
      if (await frame()) return;
      await (isLoaded ? panel?.webview.postMessage({ type: "parley.navigate", path }) : load());
    },

    async openInBrowser(): Promise<void> {
      const { href, origin, hash } = await bus.signedIn("/");
      if (vscode.env.uiKind === vscode.UIKind.Desktop) return void vscode.env.openExternal(vscode.Uri.parse(href));
      // code-server would open its proxy instead, and drop the sign-in code.
      await vscode.env.clipboard.writeText(`${await originOf(origin)}/${hash}`);
      void vscode.window.showInformationMessage("A link to the console is on the clipboard. Paste it in a new tab.");
    },

    dispose(): void {
      listeners.dispose();
      panel?.dispose();
    },
  };
}
