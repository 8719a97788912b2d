import { existsSync } from "node:fs";
import { type Browser, chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const PLACES = [
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
];

/** An installed Chrome or Chromium, else the one that Playwright has downloaded. */
export function findChromium(): string | undefined {
  const candidates = [...NAMES.map((name) => Bun.which(name) ?? ""), ...PLACES, chromium.executablePath()];
  return candidates.find((path) => existsSync(path));
}

/** A browser that resolves no name but localhost, so that it reaches nothing beyond this machine. */
export function launchChromium(executablePath: string): Promise<Browser> {
  return chromium.launch({
    executablePath,
    args: [
      "--disable-background-networking",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
    ],
  });
}

/** What a browser has stored once it is signed in to this bus. */
export const signedInState = ({ url, token }: { url: string; token: string }) => ({
  cookies: [],
  origins: [{ origin: url, localStorage: [{ name: "parley.token", value: JSON.stringify(token) }] }],
});
