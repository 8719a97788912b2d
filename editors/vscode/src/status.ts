import * as vscode from "vscode";
import { messageOf } from "../../../src/errors.ts";
import type { LogLine } from "../../../src/log.ts";
import { type Bus, refreshOn } from "./bus.ts";

/** The status bar's item: quiet until a decision waits. */
export function createStatusItem(bus: Bus, log: vscode.OutputChannel): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("parley.decisions", vscode.StatusBarAlignment.Left);
  item.name = "Parley";

  async function refresh(): Promise<void> {
    const count = (await bus.get<unknown[]>("/api/decisions"))?.length;
    const url = bus.current()?.url;
    const waiting = `$(bell-dot) Parley: ${count} ${count === 1 ? "needs" : "need"} you`;
    item.text = count ? waiting : url ? "$(comment-discussion) Parley" : "$(circle-slash) Parley: stopped";
    item.tooltip = url ? `The bus is at ${url}` : "Start the bus";
    item.command = count ? "parley.needsYou" : url ? "parley.openChat" : "parley.start";
    item.backgroundColor = count ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    item.show();
    await vscode.commands.executeCommand("setContext", "parley.running", Boolean(url));
  }

  const update = (): Promise<void> => refresh().catch((error) => log.appendLine(messageOf(error)));
  void update();
  return vscode.Disposable.from(item, refreshOn(bus, /^decision\./, update));
}

/** Copies the bus's log to the output channel: what it has so far, then each new line. */
export function mirrorLog(bus: Bus, log: vscode.OutputChannel): vscode.Disposable {
  const write = ({ time, level, text }: LogLine): void => log.appendLine(`${time} ${level} ${text}`);
  return vscode.Disposable.from(
    bus.onEvent(({ type, payload }) => type === "log.line" && write(payload)),
    bus.onChange(() => {
      const now = bus.current();
      log.appendLine(now ? `Attached to Parley ${now.version} at ${now.url}` : "The bus is not running.");
      bus.get<LogLine[]>("/api/log").then(
        (lines) => lines?.forEach(write),
        (error) => log.appendLine(messageOf(error)),
      );
    }),
  );
}
