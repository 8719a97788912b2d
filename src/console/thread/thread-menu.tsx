import { Archive, ArchiveRestore, ChevronDown, Download, Link, Search, Settings2, Trash } from "lucide-preact";
import type { VNode } from "preact";
import type { ThreadView } from "../../bus/threads.ts";
import { api, download, path } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { navigate, threadUrl } from "../core/router.ts";
import { isOperator } from "../core/session.ts";
import { choicesOf, stateNames } from "../state/labels.ts";
import { copyText } from "../ui/copy.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { lazy } from "../ui/lazy.tsx";
import { Menu, type MenuItem } from "../ui/menu.tsx";
import { Badge } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";

const ThreadSettings = lazy(async () => (await import("./thread-dialogs.tsx")).ThreadSettings);
const CloseDialog = lazy(async () => (await import("./thread-dialogs.tsx")).CloseDialog);

export const openThreadSettings = (thread: ThreadView): void =>
  openDialog((close) => <ThreadSettings thread={thread} onClose={close} />);

/** What can be done to a thread, for its menu and for the palette. */
export function threadActions(thread: ThreadView): MenuItem[] {
  const { id, topic, status } = thread;
  const url = path`/api/threads/${id}`;
  const forAnyone: MenuItem[] = [
    { label: t("Search in this thread"), icon: Search, run: () => navigate(path`/search?thread=${id}`) },
    {
      label: t("Copy link"),
      icon: Link,
      run: () => copyText(location.origin + threadUrl(id)).then(() => toast(t("Copied"))),
    },
    {
      label: t("Export as Markdown"),
      icon: Download,
      run: () => download(`${url}/export?embed_images=true`, `${topic.slice(0, 80)}.md`),
    },
  ];
  if (!isOperator.value) return forAnyone;

  async function remove(): Promise<void> {
    await api.delete(url);
    navigate("/");
    const undo = (): Promise<void> => api.post(`${url}/restore`).then(() => navigate(threadUrl(id)));
    toast(t("Moved to the trash"), { action: { label: t("Undo"), run: undo } });
  }

  return [
    { label: t("Thread settings"), icon: Settings2, run: () => openThreadSettings(thread) },
    ...forAnyone,
    status === "archived"
      ? { label: t("Unarchive"), icon: ArchiveRestore, divided: true, run: () => api.post(`${url}/unarchive`) }
      : { label: t("Archive"), icon: Archive, divided: true, run: () => api.post(`${url}/archive`) },
    { label: t("Move to the trash"), icon: Trash, danger: true, run: remove },
  ];
}

export function StateMenu({ thread }: { thread: ThreadView }): VNode {
  const name = stateNames()[thread.status];
  if (!isOperator.value) return <Badge>{name}</Badge>;
  const items = choicesOf(stateNames()).map(({ value: state, label }) => ({
    label,
    checked: state === thread.status,
    run: () =>
      state === "closed"
        ? openDialog((close) => <CloseDialog thread={thread} onClose={close} />)
        : api.post(path`/api/threads/${thread.id}/state`, { state }),
  }));
  return (
    <Menu small label={t("State: {name}", { name })} items={items}>
      <i class={`state ${thread.status}`} />
      <span class="wide-only">{name}</span>
      <ChevronDown />
    </Menu>
  );
}
