import * as vscode from "vscode";
import type { AdapterView } from "../../../src/adapters/views.ts";
import type { AgentView } from "../../../src/bus/agents.ts";
import type { ThreadPage } from "../../../src/bus/thread-list.ts";
import type { ThreadView } from "../../../src/bus/threads.ts";
import { type Bus, refreshOn } from "./bus.ts";

interface Row extends vscode.TreeItem {
  children?: Row[];
}

const THREADS_SHOWN = 200;

const opens = (path: string): vscode.Command => ({ command: "parley.openChat", title: "Open", arguments: [path] });
const icon = (name: string, colour?: string): vscode.ThemeIcon =>
  new vscode.ThemeIcon(name, colour ? new vscode.ThemeColor(colour) : undefined);

function threadRow(thread: ThreadView, children: Row[]): Row {
  const unread = thread.latest_seq - thread.read_seq;
  const isOver = thread.status === "closed" || thread.status === "done";
  return {
    id: thread.id,
    label: thread.topic,
    description: [unread > 0 && `${unread} unread`, thread.paused ? "paused" : thread.status]
      .filter(Boolean)
      .join(", "),
    tooltip: [thread.topic, thread.workspace].filter(Boolean).join("\n"),
    iconPath: unread > 0 ? icon("comment-unresolved", "charts.blue") : icon(isOver ? "check" : "comment"),
    collapsibleState: vscode.TreeItemCollapsibleState[children.length ? "Collapsed" : "None"],
    command: opens(`/threads/${thread.id}`),
    children,
  };
}

async function threadRows(bus: Bus): Promise<Row[]> {
  const page = await bus.get<ThreadPage<ThreadView>>(`/api/threads?order=activity&limit=${THREADS_SHOWN}`);
  if (!page) return [];
  const shown = new Set(page.threads.map(({ id }) => id));
  const parentOf = ({ parent_id }: ThreadView): string | null => (parent_id && shown.has(parent_id) ? parent_id : null);
  const under = (parent: string | null): Row[] =>
    page.threads.filter((thread) => parentOf(thread) === parent).map((thread) => threadRow(thread, under(thread.id)));
  const more = { label: `${page.total - shown.size} more…`, command: opens("/") };
  return [...under(null), ...(page.has_more ? [more] : [])];
}

async function agentRows(bus: Bus): Promise<Row[]> {
  const [agents = [], adapters = []] = await Promise.all([
    bus.get<AgentView[]>("/api/agents"),
    bus.get<AdapterView[]>("/api/adapters"),
  ]);
  const connected = agents.filter(({ kind, is_online }) => kind === "mcp" && is_online);
  const ready = adapters.filter(({ enabled, launchable }) => enabled && launchable);
  return [
    ...connected.map(({ id, display_name, description }) => ({
      id,
      label: display_name,
      description: "connected over MCP",
      tooltip: description || undefined,
      iconPath: icon("plug", "charts.green"),
    })),
    ...ready.map(({ id, name }) => ({
      id: `adapter:${id}`,
      label: name,
      description: `@${id}`,
      iconPath: icon("hubot"),
      command: opens(`/settings/agents/${id}`),
    })),
  ];
}

function view(bus: Bus, id: string, types: RegExp, rows: (bus: Bus) => Promise<Row[]>): vscode.Disposable {
  const changed = new vscode.EventEmitter<undefined>();
  return vscode.Disposable.from(
    refreshOn(bus, types, () => changed.fire(undefined)),
    vscode.window.registerTreeDataProvider<Row>(id, {
      onDidChangeTreeData: changed.event,
      getTreeItem: (row) => row,
      // A request that fails because the bus has gone is no error: the view then says that it is not running.
      getChildren: (row) => row?.children ?? rows(bus).catch((error) => (bus.current() ? Promise.reject(error) : [])),
    }),
  );
}

export const createViews = (bus: Bus): vscode.Disposable[] => [
  view(bus, "parley.threads", /^(msg\.new|thread\.(?!presence))/, threadRows),
  view(bus, "parley.agents", /^(agent\.(online|offline|updated)|adapter\.(changed|removed))/, agentRows),
];
