import { max } from "drizzle-orm";
import type { Env } from "../home.ts";
import { messages as messageTable } from "../store/schema/bus.ts";
import { createAdministration } from "./administration.ts";
import { createAgents } from "./agents.ts";
import { createAttachments } from "./attachments.ts";
import { createChatTokens } from "./chat-tokens.ts";
import type { Context } from "./context.ts";
import { createCoordinator } from "./coordinator.ts";
import { createDecisions } from "./decisions.ts";
import { createDeliveries } from "./delivery.ts";
import { createEdits } from "./edits.ts";
import { createEvents } from "./events.ts";
import { createExport } from "./export.ts";
import { createIdentity } from "./identity.ts";
import { createJoin } from "./joining.ts";
import { createLifecycle } from "./lifecycle.ts";
import { createMembers } from "./members.ts";
import { createMessages } from "./messages.ts";
import { createMetrics } from "./metrics.ts";
import { createPages } from "./pages.ts";
import { createParticipants } from "./participants.ts";
import { createPosting } from "./posting.ts";
import { createPresence } from "./presence.ts";
import { createReactions } from "./reactions.ts";
import { createWait } from "./reading.ts";
import { createSearch } from "./search.ts";
import { createSearchIndex } from "./search-index.ts";
import { createSecretFilter } from "./secrets.ts";
import { createSigning } from "./signing.ts";
import { createTemplates } from "./templates.ts";
import { createThreadList } from "./thread-list.ts";
import { createThreads } from "./threads.ts";
import { createTrash } from "./trash.ts";
import { startUpkeep } from "./upkeep.ts";
import { createWaiting } from "./waiting.ts";

export interface BusOptions extends Omit<Context, "events"> {
  env: Env;
  operatorToken: string;
}

export type Bus = ReturnType<typeof createBus>;

export function createBus({ env, operatorToken, ...base }: BusOptions) {
  const { store, config, home, log } = base;
  const events = createEvents(
    store,
    log,
    store.db
      .select({ key: max(messageTable.key) })
      .from(messageTable)
      .get()?.key ?? 0,
  );
  const context: Context = { ...base, events };

  const signing = createSigning(store);
  const secrets = createSecretFilter(config, operatorToken);
  const attachments = createAttachments(home);
  const presence = createPresence(context);
  const waiting = createWaiting(context);
  const agents = createAgents(context, presence, secrets);
  const identity = createIdentity(agents, signing, presence);
  const templates = createTemplates(context, secrets);
  const threads = createThreads(context, templates, secrets);
  const members = createMembers(context);
  const messages = createMessages(context, threads);
  const pages = createPages(context);
  const index = createSearchIndex(context);
  const decisions = createDecisions(context);
  const deliveries = createDeliveries(context, identity, threads, members, signing);
  const parts = {
    signing,
    secrets,
    attachments,
    presence,
    waiting,
    agents,
    identity,
    templates,
    threads,
    members,
    messages,
    pages,
    index,
    decisions,
    deliveries,
  };

  const administration = createAdministration(context, parts);
  const coordinator = createCoordinator(context, { ...parts, administration });
  const lifecycle = createLifecycle(context, threads, members, secrets, env);
  const trash = createTrash(context, threads, index, attachments);
  const reactions = createReactions(context, parts);
  const stopUpkeep = startUpkeep(context, lifecycle, trash, presence);

  return {
    ...parts,
    events,
    administration,
    lifecycle,
    trash,
    reactions,
    edits: createEdits(context, parts),
    participants: createParticipants(context, parts),
    chatTokens: createChatTokens(context),
    listThreads: createThreadList(context),
    join: createJoin(context, parts),
    post: createPosting(context, parts),
    wait: createWait(context, { ...parts, coordinator }),
    search: createSearch(context, index, threads, messages),
    exportMarkdown: createExport(pages, reactions, attachments),
    metrics: createMetrics(context, presence),

    close(): void {
      stopUpkeep();
      for (const part of [waiting, coordinator, presence, index]) part.close();
    },
  };
}
