import { setDefaultTimeout } from "bun:test";
import { mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { scratch } from "../support/bus.ts";
import { BIN } from "./install.ts";
import { startModel } from "./model.ts";

export const AGENTS = ["claude", "codex", "copilot", "gemini", "qwen", "opencode"] as const;

const variables = (model: string) => ({
  ANTHROPIC_BASE_URL: model,
  ANTHROPIC_API_KEY: "dummy",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_TELEMETRY: "1",
  DISABLE_AUTOUPDATER: "1",
  MOCK_KEY: "dummy",
  NO_BROWSER: "1",
  COPILOT_OFFLINE: "true",
  COPILOT_AUTO_UPDATE: "false",
  COPILOT_PROVIDER_BASE_URL: `${model}/v1`,
  COPILOT_PROVIDER_API_KEY: "dummy",
  COPILOT_MODEL: "mock-model",
  GEMINI_API_KEY: "dummy",
  GOOGLE_GEMINI_BASE_URL: model,
  GEMINI_MODEL: "gemini-2.5-flash",
  GEMINI_CLI_TRUST_WORKSPACE: "true",
  OPENAI_API_KEY: "dummy",
  OPENAI_BASE_URL: `${model}/v1`,
  OPENAI_MODEL: "mock-model",
  OPENCODE_PURE: "1",
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  OPENCODE_CONFIG_CONTENT: JSON.stringify({
    model: "mock/mock-model",
    provider: {
      mock: {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL: `${model}/v1`, apiKey: "dummy" },
        models: { "mock-model": {} },
      },
    },
  }),
});

const quiet = (selectedType: string) => ({
  security: { auth: { selectedType } },
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
});

const files = (model: string) => ({
  ".codex/config.toml": [
    'model = "mock-model"',
    'model_provider = "mock"',
    "check_for_update_on_startup = false",
    'web_search = "disabled"',
    "analytics = { enabled = false }",
    "feedback = { enabled = false }",
    "features = { plugins = false, remote_plugin = false, apps = false }",
    `model_providers.mock = { name = "mock", base_url = "${model}/v1", wire_api = "responses", env_key = "MOCK_KEY" }`,
  ].join("\n"),
  ".gemini/settings.json": JSON.stringify(quiet("gemini-api-key")),
  ".qwen/settings.json": JSON.stringify({
    ...quiet("openai"),
    ui: { enableFollowupSuggestions: false },
    memory: { enableManagedAutoMemory: false },
  }),
});

/** Call it at the top of a test file. */
export function useRealAgents() {
  const hasNetwork = Object.values(networkInterfaces()).some((addresses) => addresses?.some((each) => !each.internal));
  if (hasNetwork)
    throw new Error('Real agents must not reach the network. Run these tests with "bun run test:agents".');
  setDefaultTimeout(300_000);

  /** A mock model, and a scratch home and an environment in which all six agents use it. Give `env` to the bus. */
  return async function setUp() {
    const model = await startModel();
    const HOME = scratch();
    for (const [name, text] of Object.entries(files(model.url))) {
      mkdirSync(dirname(join(HOME, name)), { recursive: true });
      writeFileSync(join(HOME, name), text);
    }
    const env = { ...variables(model.url), HOME, TMPDIR: scratch(), PATH: `${BIN}:/usr/bin:/bin` };
    const workspace = scratch();
    /** The command lines of the processes that run in the workspace. */
    const processes = () => processesIn(workspace);
    return { model, env, workspace, processes };
  };
}

function processesIn(folder: string): string[] {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`).startsWith(folder) ? readFileSync(`/proc/${pid}/cmdline`, "utf8") : [];
    } catch {
      // Not a process, or one that has just ended.
      return [];
    }
  });
}
