import type { Services } from "../services.ts";
import type { seats, turns } from "../store/schema/team.ts";

/** What every part of the team is given. */
export type TeamOptions = Omit<Services, "team">;

export type Seat = typeof seats.$inferSelect;
export type Turn = typeof turns.$inferSelect;

/** For a write or a clean-up that nobody waits for. */
export function inBackground({ log }: Pick<TeamOptions, "log">, what: string, work: Promise<unknown>): void {
  work.catch((error) => log.warn(`${what} failed`, error));
}
