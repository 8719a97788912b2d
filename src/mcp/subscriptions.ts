import { and, eq, lt } from "drizzle-orm";
import { ParleyError } from "../errors.ts";
import type { Store } from "../store/open.ts";
import { subscriptions } from "../store/schema/bus.ts";

const PER_SESSION = 200;
const KEPT_MS = 30 * 24 * 3_600_000;

/** The resources that each 2025 session follows. They are stored, so a restart keeps them and an abandoned session costs no memory. */
export function createSubscriptions({ db, write }: Store) {
  const ofSession = (session: string) => eq(subscriptions.session, session);
  const of = (session: string): string[] =>
    db
      .select()
      .from(subscriptions)
      .where(ofSession(session))
      .all()
      .map(({ uri }) => uri);

  return {
    of,

    add: (session: string, uri: string): Promise<void> =>
      write(() => {
        const createdAt = Date.now();
        db.delete(subscriptions)
          .where(lt(subscriptions.createdAt, createdAt - KEPT_MS))
          .run();
        if (uri.length > 500 || of(session).length >= PER_SESSION) {
          throw new ParleyError(
            "TOO_LARGE",
            `A session is limited to ${PER_SESSION} subscriptions, with URIs of 500 characters.`,
          );
        }
        db.insert(subscriptions)
          .values({ session, uri, createdAt })
          .onConflictDoUpdate({ target: [subscriptions.session, subscriptions.uri], set: { createdAt } })
          .run();
      }),

    /** One subscription, or all of the session's. */
    remove: (session: string, uri?: string): Promise<void> =>
      write(
        () =>
          void db
            .delete(subscriptions)
            .where(and(ofSession(session), uri ? eq(subscriptions.uri, uri) : undefined))
            .run(),
      ),
  };
}
