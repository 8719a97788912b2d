import type { Services } from "../services.ts";
import { VERSION } from "../version.ts";
import type { Connection } from "./tool.ts";

/** What `bus_get_config` and `chat://bus/config` say. */
export function busConfig({ config, url }: Services, { language }: Connection): object {
  return {
    bus_name: "Parley",
    version: VERSION,
    endpoint: url(),
    preferred_language: language ?? config.language,
    language_source: language ? "url_param" : "default",
    wait_timeout_seconds: config.waitTimeout,
    posts_per_minute: config.rateLimit,
  };
}
