import { eq, or } from "drizzle-orm";
import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { iso, newId, newSecret } from "../ids.ts";
import { words } from "../input.ts";
import { chatTokens } from "../store/schema/bus.ts";
import type { Context } from "./context.ts";
import { tidy } from "./names.ts";

export const NewChatToken = v.object({ name: words(100) });

export interface ChatTokenView {
  id: string;
  name: string;
  created_at: string;
}

declare module "./events.ts" {
  interface EventMap {
    "token.revoked": { id: string };
  }
}

const hashOf = (token: string): string => Bun.SHA256.hash(token, "hex");
const view = ({ id, name, createdAt }: typeof chatTokens.$inferSelect): ChatTokenView => ({
  id,
  name,
  created_at: iso(createdAt),
});

/** Bearer tokens that give a request from another machine what a local one has. Only their hashes are stored. */
export function createChatTokens({ store, events }: Context) {
  const { db } = store;
  return {
    list: (): ChatTokenView[] => db.select().from(chatTokens).orderBy(chatTokens.createdAt).all().map(view),

    /** The id of a token that is in force. */
    idOf: (token: string): string | undefined =>
      db
        .select()
        .from(chatTokens)
        .where(eq(chatTokens.hash, hashOf(token)))
        .get()?.id,

    create: ({ name }: v.InferOutput<typeof NewChatToken>): Promise<ChatTokenView & { token: string }> =>
      store.write(() => {
        const token = `chat_${newSecret().slice(0, 40)}`;
        const row = { id: newId(), name: tidy(name), hash: hashOf(token), createdAt: Date.now() };
        db.insert(chatTokens).values(row).run();
        return { ...view(row), token };
      }),

    revoke: (idOrName: string): Promise<void> =>
      store.write(() => {
        const gone = db
          .delete(chatTokens)
          .where(or(eq(chatTokens.id, idOrName), eq(chatTokens.name, idOrName)))
          .returning()
          .all();
        if (!gone.length)
          throw new ParleyError("NOT_FOUND", `No chat token is named ${idOrName}. List them with "parley token list".`);
        for (const { id } of gone) events.emit("token.revoked", { id }, { operatorOnly: true });
      }),
  };
}
