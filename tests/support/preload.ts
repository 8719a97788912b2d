import { afterEach, setDefaultTimeout } from "bun:test";
import { runCleanUps } from "./cleanup.ts";

// Tests start real processes, and have to pass on a Raspberry Pi too.
setDefaultTimeout(60_000);
afterEach(runCleanUps, 60_000);
