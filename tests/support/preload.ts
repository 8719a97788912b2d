import { afterEach, setDefaultTimeout } from "bun:test";
import { runCleanUps } from "./cleanup.ts";

// Tests start real processes, and have to pass on a Raspberry Pi too.
const TIMEOUT_MS = 90_000;

// Bun resets the default timeout for each file, and bunfig.toml has no setting for it.
Bun.plugin({
  name: "test timeout",
  setup(build) {
    build.onLoad({ filter: /\.test\.ts$/ }, async ({ path }) => {
      setDefaultTimeout(TIMEOUT_MS);
      return { contents: await Bun.file(path).text(), loader: "ts" };
    });
  },
});
setDefaultTimeout(TIMEOUT_MS);
afterEach(runCleanUps, TIMEOUT_MS);
