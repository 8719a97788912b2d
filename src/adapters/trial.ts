import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ConnectOptions, Session } from "./acp/session-types.ts";
import type { Context } from "./context.ts";
import type { Adapter } from "./definition.ts";
import type { Launcher } from "./launcher.ts";
import { isRemote } from "./locate.ts";

export type Trials = ReturnType<typeof createTrials>;

/** Starts agents outside any thread, to ask them something. */
export function createTrials({ config, closing }: Context, launcher: Launcher) {
  const running = new Set<Promise<unknown>>();

  /** `work` gets an empty folder, and a signal that fires when the caller hangs up or the bus stops. */
  function start<Result>(
    adapter: Adapter,
    hangUp: AbortSignal,
    work: (options: ConnectOptions & { signal: AbortSignal }) => Promise<Result>,
  ): Promise<Result> {
    const trial = (async () => {
      const launch = await launcher(adapter);
      const folder = await realpath(await mkdtemp(join(tmpdir(), "parley-check-")));
      const place = isRemote(adapter) ? { cwd: "/tmp", localCwd: folder } : { cwd: folder };
      const timing = { handshakeMs: config.handshakeTimeout * 1000 };
      try {
        return await work({ launch, ...place, timing, signal: AbortSignal.any([hangUp, closing]) });
      } finally {
        await rm(folder, { recursive: true, force: true, maxRetries: 3 });
      }
    })();
    running.add(trial);
    return trial.finally(() => running.delete(trial));
  }

  return {
    start,

    /** Opens a session as a seat would, and ends it without a prompt, which costs no tokens. */
    session: (adapter: Adapter, hangUp: AbortSignal): Promise<Pick<Session, "options">> =>
      start(adapter, hangUp, async (options) => {
        const { openSession } = await import("./acp/session.ts");
        const handlers = { permission: async () => null };
        const session = await openSession({ ...options, handlers, options: adapter.defaults });
        await session.stop();
        return session;
      }),

    idle: (): Promise<unknown> => Promise.allSettled(running),
  };
}
