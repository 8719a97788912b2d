import * as v from "valibot";
import { Credentials } from "../../bus/identity.ts";
import type { Services } from "../../services.ts";
import { Claim, Release } from "../../team/claims/claims.ts";
import { type Tool, type ToolCall, tool } from "../tool.ts";

const Whose = v.object({ ...Credentials.entries, thread_id: v.optional(v.string()) });
const unlisted = ["agent_id", "token", "thread_id"];

export function claimTools({ bus, team: { claims } }: Services): Tool[] {
  function place(input: v.InferOutput<typeof Whose>, call: ToolCall) {
    const { caller, thread } = bus.deliveries.placeOrOnly(call.caller, input);
    return { agent: bus.identity.requireAgent(caller, {}), thread };
  }

  return [
    tool({
      name: "files_claim",
      description:
        "Claim files, folders or globs before editing where other agents work too. What another holds is refused, and its holder named. Claim again to renew.",
      input: v.object({ ...Claim.entries, ...Whose.entries }),
      effect: "set",
      seats: "also",
      unlisted,
      async run(input, call) {
        const { agent, thread } = place(input, call);
        const { claimed, refused } = await claims.claim(agent, thread, input);
        const overlaps = refused.map(({ pattern, held }) => ({
          path: pattern,
          held_by: held.handle,
          claim: held.pattern,
          reason: held.reason ?? undefined,
          expires_at: held.expires_at,
          thread_id: held.thread_id === thread.id ? undefined : held.thread_id,
        }));
        return { claimed, refused: overlaps.length ? overlaps : undefined };
      },
    }),
    tool({
      name: "files_release",
      description: "Release your claims that overlap paths; all of them without.",
      input: v.object({ ...Release.entries, ...Whose.entries }),
      effect: "set",
      seats: "also",
      unlisted,
      async run(input, call) {
        const { agent, thread } = place(input, call);
        return { released: await claims.release(agent, thread, input) };
      },
    }),
  ];
}
