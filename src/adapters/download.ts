import { messageOf, ParleyError } from "../errors.ts";
import { tooLarge } from "../limits.ts";

interface DownloadOptions {
  signal: AbortSignal;
  limit: number;
  /** What to do about a file over the limit. */
  advice: string;
  /** Take the bytes as the server has them. Some label a .tar.gz as gzip-encoded, and a checksum is of the file. */
  verbatim?: boolean;
  onProgress?(bytes: number, total: number | undefined): void;
}

/** An address without the parts that may hold a credential. */
export function shownUrl(url: string): string {
  const parts = URL.parse(url);
  return parts?.host ? `${parts.protocol}//${parts.host}${parts.pathname}` : url;
}

/** The body of a web address, in chunks. */
export async function* download(url: string, options: DownloadOptions): AsyncGenerator<Uint8Array> {
  const { signal, limit, advice, verbatim, onProgress } = options;
  const failed = (why: string): ParleyError =>
    new ParleyError(
      "UPSTREAM_FAILED",
      `Could not download ${shownUrl(url)}: ${why}. Check the address and the network.`,
    );
  let bytes = 0;
  try {
    const response = await fetch(url, {
      signal,
      keepalive: false,
      ...(verbatim && { decompress: false, headers: { "accept-encoding": "identity" } }),
    });
    if (!response.ok) {
      await response.body?.cancel();
      throw failed(`the server answered ${response.status}`);
    }
    const total = Number(response.headers.get("content-length")) || undefined;
    for await (const chunk of response.body ?? []) {
      bytes += chunk.length;
      if (Math.max(bytes, total ?? 0) > limit) throw tooLarge(shownUrl(url), limit, advice);
      onProgress?.(bytes, total);
      yield chunk;
    }
  } catch (error) {
    if (error instanceof ParleyError) throw error;
    throw failed(bytes ? `it was cut off after ${bytes} bytes` : messageOf(error).replace(/[.?]\s.*|\.$/s, ""));
  }
}

const SMALL_FILE_MS = 10_000;

/** A file that fits in memory and has to come soon. */
export async function downloadSmall(url: string, limit: number, closing: AbortSignal): Promise<Buffer> {
  const signal = AbortSignal.any([closing, AbortSignal.timeout(SMALL_FILE_MS)]);
  return Buffer.concat(await Array.fromAsync(download(url, { signal, limit, advice: "Use a smaller one." })));
}
