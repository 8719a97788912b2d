// Has the built executable install agents from npm, with no Node on PATH. It starts none of them.
import { rmSync } from "node:fs";
import { pathWith } from "../adapters/shelf.ts";
import { runCleanUps } from "../support/cleanup.ts";
import { startExecutable } from "../support/executable.ts";
import { PINNED } from "./install.ts";
import { INSTALLED, INSTALLED_HOME } from "./installed-home.ts";

const REACHES_NPM = /^(node_extra_ca_certs|ssl_cert_file|npm_config_registry|(https?|no)_proxy)$/i;
const network = Object.fromEntries(Object.entries(process.env).filter(([name]) => REACHES_NPM.test(name)));

rmSync(INSTALLED_HOME, { recursive: true, force: true });
try {
  const bus = await startExecutable([], { ...network, PARLEY_HOME: INSTALLED_HOME, PATH: pathWith() });
  for (const [id, name] of Object.entries(INSTALLED)) {
    for (const args of [
      ["add", id, "--npx", `${name}@${PINNED[name]}`],
      ["install", id],
    ]) {
      const { code, stdout, stderr } = await bus.run("agents", ...args);
      if (code !== 0) throw new Error(stderr);
      console.log(stdout.trim());
    }
  }
} finally {
  await runCleanUps();
}
