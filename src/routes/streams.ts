const KEEP_ALIVE_MS = 15_000;

/** A response body that asks for its next piece only when the client has taken the last. */
export function streamOf(pieces: AsyncGenerator<string>): ReadableStream<Uint8Array> {
  return new ReadableStream(
    {
      async pull(controller) {
        const { done, value } = await pieces.next();
        if (done) controller.close();
        else controller.enqueue(Buffer.from(value));
      },
      cancel: () => void pieces.return(undefined),
    },
    { highWaterMark: 0 },
  );
}

export interface EventSource {
  /** The text to send now, or "" if there is none. */
  take(): string;
  /** Calls `ready` whenever there may be something to take, until the returned function is called. */
  watch(ready: () => void): () => void;
}

/**
 * A server-sent event stream that lasts until `signal` fires. Nothing is taken from the source while the client
 * is stalled, so the source alone decides how much may pile up.
 */
export function eventStream(source: EventSource, signal: AbortSignal, headers: Record<string, string> = {}): Response {
  let wake: (() => void) | undefined;
  const ready = (): void => wake?.();
  const unwatch = source.watch(ready);
  const end = (): void => {
    unwatch();
    ready();
  };
  if (signal.aborted) end();
  signal.addEventListener("abort", end, { once: true });

  async function* pieces(): AsyncGenerator<string> {
    // A first byte makes the headers go out.
    yield source.take() || ": open\n\n";
    for (;;) {
      const text = source.take();
      if (text) yield text;
      else if (signal.aborted) return;
      else {
        const isQuiet = await new Promise<boolean>((resolve) => {
          const timer = setTimeout(resolve, KEEP_ALIVE_MS, true);
          wake = () => {
            wake = undefined;
            clearTimeout(timer);
            resolve(false);
          };
        });
        if (isQuiet) yield ": keep-alive\n\n";
      }
    }
  }

  const kind = { "content-type": "text/event-stream", "cache-control": "no-store", "x-accel-buffering": "no" };
  return new Response(streamOf(pieces()), { headers: { ...kind, ...headers } });
}
