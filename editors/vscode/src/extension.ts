import * as vscode from "vscode";
import { messageOf } from "../../../src/errors.ts";
import { type Bus, createBus } from "./bus.ts";
import { createPanel } from "./panel.ts";
import { createStatusItem, mirrorLog } from "./status.ts";
import { createViews } from "./views.ts";

function offerMcpServer(bus: Bus): vscode.Disposable[] {
  // Cursor, and VS Code before 1.101, have no such API.
  if (!vscode.lm?.registerMcpServerDefinitionProvider) return [];
  let last: vscode.McpHttpServerDefinition[] = [];
  const define = ({ url, version }: { url: string; version: string }): vscode.McpHttpServerDefinition =>
    new vscode.McpHttpServerDefinition("Parley", vscode.Uri.parse(`${url}/mcp`), {}, version);
  return [
    vscode.lm.registerMcpServerDefinitionProvider("parley", {
      onDidChangeMcpServerDefinitions: bus.onChange,
      // It stays listed while the bus restarts, so that the agent keeps its tools.
      provideMcpServerDefinitions() {
        const now = bus.current();
        if (now) last = [define(now)];
        return last;
      },
      resolveMcpServerDefinition: async () => define(await bus.start()),
    }),
  ];
}

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Parley", "log");
  const bundled = context.asAbsolutePath(process.platform === "win32" ? "parley.exe" : "parley");
  const bus = createBus(bundled, process.env, log);
  const panel = createPanel(bus, vscode.Uri.joinPath(context.extensionUri, "media/tab.svg"));

  async function attempt(action: () => unknown): Promise<void> {
    try {
      await action();
    } catch (error) {
      log.appendLine(messageOf(error));
      void vscode.window.showErrorMessage(`Parley: ${messageOf(error)}`);
    }
  }

  const withProgress = (title: string, work: () => Promise<unknown>): Thenable<unknown> =>
    vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, work);

  const commands: Record<string, (path?: unknown) => unknown> = {
    openChat: (path) => panel.show(typeof path === "string" ? path : undefined),
    newThread: () => panel.show("/new"),
    needsYou: () => panel.show("/needs-you"),
    manageAgents: () => panel.show("/settings/agents"),
    openWebConsole: panel.openInBrowser,
    showLog: () => log.show(),
    start: () => withProgress("Starting Parley", bus.start),
    stop: () => withProgress("Stopping Parley", bus.stop),
    restart: () => withProgress("Restarting Parley", () => bus.stop().then(bus.start)),
    async configureCursor() {
      await bus.start();
      const { file } = await bus.run<{ file: string }>("connect", "cursor");
      void vscode.window.showInformationMessage(`Parley is in ${file}. Cursor lists it under MCP in its settings.`);
    },
  };

  context.subscriptions.push(
    bus,
    panel,
    log,
    ...createViews(bus),
    ...offerMcpServer(bus),
    createStatusItem(bus, log),
    mirrorLog(bus, log),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`parley.${name}`, (path?: unknown) => attempt(() => run(path))),
    ),
    // It starts no bus: a setting changes while its path is still being typed.
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("parley.home") && bus.detach()),
  );
  if (vscode.workspace.getConfiguration("parley").get("autoStart")) void attempt(bus.start);
}
