import { expect, test } from "bun:test";
import { join } from "node:path";
import { scratch, startBus } from "../support/bus.ts";

const SUITE = join(import.meta.dir, "../../node_modules/@modelcontextprotocol/conformance/dist/index.js");

// The suite's other scenarios call tools, resources and prompts that only its own reference server has,
// or need logging and completions, which Parley does not advertise.
const EVERY_REVISION = [
  "tools-list",
  "resources-list",
  "prompts-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
];
const SCENARIOS = {
  "2025-11-25": [
    "server-initialize",
    "server-session-lifecycle",
    "ping",
    "resources-subscribe",
    "resources-unsubscribe",
  ],
  "2026-07-28": ["server-stateless", "sep-2164-resource-not-found", "caching", "http-header-validation"],
};

test.each(Object.entries(SCENARIOS))("the MCP conformance suite passes for %s", async (revision, scenarios) => {
  const bus = await startBus();
  const output = scratch();
  const command = [
    process.execPath,
    SUITE,
    "server",
    "--url",
    `${bus.url}/mcp`,
    "--suite",
    "all",
    "--spec-version",
    revision,
    "-o",
    output,
  ];
  await Bun.spawn(command, { stdout: "ignore", stderr: "ignore" }).exited;
  for (const scenario of [...EVERY_REVISION, ...scenarios]) {
    const [file] = new Bun.Glob(`server-${scenario}-2*/checks.json`).scanSync({ cwd: output, absolute: true });
    const checks = await Bun.file(file!).json();
    const failed = checks.filter(
      ({ status, errorMessage }) => status === "FAILURE" && !/^Not testable: .*diagnostic tool/.test(errorMessage),
    );
    expect({ scenario, failed, ran: checks.some(({ status }) => status === "SUCCESS") }).toEqual({
      scenario,
      failed: [],
      ran: true,
    });
  }
});
