import type { Services } from "../services.ts";

export type TeamOptions = Omit<Services, "team">;
export type Team = ReturnType<typeof createTeam>;

export function createTeam(_options: TeamOptions) {
  return { async close(): Promise<void> {} };
}
