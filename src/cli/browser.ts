import type { Env } from "../home.ts";

function opener(env: Env): string[] | undefined {
  if (env.BROWSER) return [env.BROWSER];
  if (process.platform === "darwin") return ["open"];
  if (process.platform === "win32") return ["rundll32", "url.dll,FileProtocolHandler"];
  // With no display, xdg-open would start a text browser, which would use up a link that works once.
  return env.DISPLAY || env.WAYLAND_DISPLAY ? ["xdg-open"] : undefined;
}

/** Hands a URL to the person's browser. False if this machine has none. */
export function openBrowser(url: string, env: Env): boolean {
  const [name, ...args] = opener(env) ?? [];
  const program = name && Bun.which(name, { PATH: env.PATH ?? env.Path });
  if (!program) return false;
  Bun.spawn([program, ...args, url], { env, stdio: ["ignore", "ignore", "ignore"], detached: true }).unref();
  return true;
}
