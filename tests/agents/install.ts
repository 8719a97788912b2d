import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const PLATFORM = `linux-${process.arch}`;

/** Raise these on purpose: each agent's behaviour is what the tests pin down. */
export const PINNED = {
  "@agentclientprotocol/claude-agent-acp": "0.117.1",
  "@agentclientprotocol/codex-acp": "2.14.1",
  "@github/copilot": "1.0.102",
  "@google/gemini-cli": "0.72.0",
  "@qwen-code/qwen-code": "0.24.4",
  [`opencode-${PLATFORM}`]: "1.19.5",
  [`node-${PLATFORM}`]: "24.23.0",
};

/** Outside the repository, so that several checkouts share it and no agent finds the project above itself. */
export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "parley-test-agents");

/** Holds the six programs, and the Node that they need. */
export const BIN = join(CACHE, "node_modules/.bin");

export async function installAgents() {
  const manifest = JSON.stringify({ private: true, dependencies: PINNED });
  const stamp = join(CACHE, "installed.json");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === manifest) return;
  console.log(`Installing six agents into ${CACHE}`);
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(join(CACHE, "package.json"), manifest);
  await Bun.$`${process.execPath} install --ignore-scripts`.cwd(CACHE);
  if (!existsSync(join(BIN, "opencode"))) symlinkSync(`../opencode-${PLATFORM}/bin/opencode`, join(BIN, "opencode"));
  writeFileSync(stamp, manifest);
}
