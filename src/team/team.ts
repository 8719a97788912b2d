import type { Thread } from "../bus/context.ts";
import { ParleyError } from "../errors.ts";
import { createClaims } from "./claims/claims.ts";
import type { TeamOptions } from "./context.ts";
import { createControls } from "./controls.ts";
import { createDelegation } from "./delegation.ts";
import { createFeedback } from "./feedback.ts";
import { createFolders, folderOf } from "./folders.ts";
import { createMasks } from "./masks.ts";
import { isWithin } from "./paths.ts";
import { createPausing } from "./pausing.ts";
import { createProcesses } from "./processes.ts";
import { createPrompts } from "./prompt.ts";
import { createQuestions } from "./questions.ts";
import { createRoster } from "./roster.ts";
import { createRunner } from "./runner.ts";
import { createScheduler } from "./scheduler.ts";
import { createSeating } from "./seating.ts";
import { createSeats } from "./seats.ts";
import { createTranscripts } from "./transcripts.ts";
import { createTurns } from "./turns.ts";
import { startUpkeep } from "./upkeep.ts";
import { createWakes } from "./wakes.ts";
import { createWaking } from "./waking.ts";
import { createWebhook } from "./webhook.ts";
import { followHome } from "./worktrees/moved-home.ts";
import { createWorktrees } from "./worktrees/worktrees.ts";

export type { TeamOptions };
export type Team = ReturnType<typeof createTeam>;

export function createTeam(options: TeamOptions) {
  const seats = createSeats(options);
  const turns = createTurns(options);
  const wakes = createWakes(options, seats);

  function workspaceOf(seatId: string): string | null | undefined {
    const seat = seats.findEvenRemoved(seatId);
    return seat && folderOf(seat, options.bus.threads.findByKey(seat.threadKey) as Thread);
  }

  async function vacate(folder: string): Promise<void> {
    const isThere = (seatId: string): boolean => isWithin(folder, workspaceOf(seatId) ?? "/");
    const working = turns.running().find(({ seatId }) => seats.find(seatId) && isThere(seatId));
    if (working) throw new ParleyError("CONFLICT", `@${working.handle} is working there. Wait for it, or stop it.`);
    await processes.releaseIn(folder);
  }

  const claims = createClaims({ ...options, workspaceOf });
  const worktrees = createWorktrees({ ...options, vacate });
  const folders = createFolders(options, seats, worktrees);
  const pausing = createPausing(options, seats);
  const prompts = createPrompts(options, seats);
  const masks = createMasks(options);
  const processes = createProcesses(options, { seats, turns, claims, masks });
  const transcripts = createTranscripts(options, { seats, turns, masks });
  const base = { seats, turns, wakes, folders, pausing, prompts, masks, processes, transcripts };
  const runner = createRunner(options, base);
  const scheduler = createScheduler(options, { ...base, runner });
  const controls = createControls(options, { ...base, runner, scheduler });
  const seating = createSeating(options, { ...base, scheduler, controls });
  const parts = { ...base, runner, scheduler, controls, seating };
  const roster = createRoster(options, parts);
  const waking = createWaking(options, parts);
  const questions = createQuestions(options, parts);
  const delegation = createDelegation(options, { ...parts, questions });
  const webhook = createWebhook({ ...options, isBusy: roster.isBusy });
  startUpkeep(options, parts);
  followHome(options, seats);
  scheduler.resume();

  return {
    ...parts,
    roster,
    waking,
    questions,
    delegation,
    claims,
    worktrees,
    webhook,
    feedback: createFeedback(options, parts),
    isBusy: roster.isBusy,
    startTemplate: seating.startTemplate,

    async close(): Promise<void> {
      for (const part of [webhook, roster, questions, delegation]) part.close();
      await Promise.all([scheduler.close(), processes.close()]);
      await worktrees.close();
    },
  };
}
