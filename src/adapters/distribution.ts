import { posix } from "node:path";
import * as v from "valibot";
import { isRecord, parse } from "../input.ts";
import { CHANNELS, type Channel } from "../store/schema/adapters.ts";
import { invalid } from "./invalid.ts";
import { Argument, type Variables, VariablesInput } from "./variables.ts";

export const PLATFORMS = ["darwin", "linux", "windows"].flatMap((os) => [`${os}-aarch64`, `${os}-x86_64`]);

const SYSTEMS: Record<string, string> = { win32: "windows" };
const PROCESSORS: Record<string, string> = { arm64: "aarch64", x64: "x86_64" };

/** This machine, as the registry names platforms. */
export const PLATFORM = `${SYSTEMS[process.platform] ?? process.platform}-${PROCESSORS[process.arch] ?? process.arch}`;

const NPM_PACKAGE = /^((?:@[\w~][\w.~-]*\/)?[a-zA-Z0-9][\w.~-]*)(?:@([\w.^~<>=*|+ -]+))?$/;
const PYTHON_PACKAGE = /^([a-zA-Z0-9][\w.-]*)(\[[\w., -]+\])? *(?:@([\w.!+]+)|((?:[=~!]=|[<>])[\w.!+*<>=~, ]+))?$/;

/** A path inside an archive with forward slashes, or undefined if it leads out of it. */
export function pathInside(path: string): string | undefined {
  const plain = posix.normalize(path.replaceAll("\\", "/"));
  return /^(\/|[a-zA-Z]:|\.\.(\/|$))/.test(plain) ? undefined : plain.replace(/\/$/, "");
}

export const WebUrl = v.pipe(
  v.string(),
  v.check((url) => /^https?:$/.test(URL.parse(url)?.protocol ?? ""), "must be an http or https URL"),
);
const Program = v.pipe(Argument, v.regex(/\S/, "must not be blank"));
const BinName = v.pipe(v.string(), v.regex(/^\w[\w.+-]*$/, "must be the name of a program, with no folder"));
const running = { args: v.optional(v.array(Argument)), env: v.optional(VariablesInput) };
const packaged = (pattern: RegExp, example: string) =>
  v.looseObject({
    package: v.pipe(v.string(), v.regex(pattern, `must be a package such as ${example}`)),
    cmd: v.optional(BinName),
    ...running,
  });

const Build = v.looseObject({
  archive: WebUrl,
  cmd: v.pipe(
    Program,
    v.check((cmd) => (pathInside(cmd) ?? ".") !== ".", "must be the path of a file inside the archive"),
  ),
  sha256: v.nullish(v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/i, "must be 64 hexadecimal digits"))),
  ...running,
});

export const Distribution = v.looseObject({
  npx: v.optional(packaged(NPM_PACKAGE, "@scope/agent-cli@1.0.0")),
  uvx: v.optional(packaged(PYTHON_PACKAGE, "agent-cli==1.0.0")),
  binary: v.optional(v.record(v.string(), Build)),
  command: v.optional(v.looseObject({ cmd: Program, ...running })),
});
export type Distribution = v.InferOutput<typeof Distribution>;

/** How one channel of a distribution runs on one platform. */
export type Plan = { cmd: string; args: string[]; env: Variables } & (
  | { channel: "command" }
  | { channel: "npx" | "uvx"; origin: string; name: string; pin: string | undefined; namesCmd: boolean }
  | { channel: "binary"; origin: string; sha256: string | undefined }
);

export type PackagePlan = Extract<Plan, { name: string }>;

/** Differs between two plans when installing one does not give the other. */
export function originOf(plan: Plan): string {
  return JSON.stringify(["origin" in plan && plan.origin, plan.cmd, "sha256" in plan && plan.sha256]);
}

export function channelsOf(distribution: Distribution): Channel[] {
  return CHANNELS.filter((channel) => Object.keys(distribution[channel] ?? {}).length > 0);
}

export function readDistribution(given: unknown): Distribution {
  const { distribution } = parse(v.object({ distribution: Distribution }), {
    distribution: isRecord(given) ? given : {},
  });
  // Anywhere else, variables would be neither used nor hidden.
  const stray = ["env", "args"].find((key) => key in distribution);
  if (stray && channelsOf(distribution).length) throw invalid(`distribution.${stray}`, "belongs inside the channel");
  if (channelsOf(distribution).length) return distribution;
  throw invalid(
    "distribution",
    'No npx, uvx, or binary distribution found. Give one of those, or "command" for a program that is already there',
  );
}

/** The channel that runs on a platform: a binary built for it, else npx, else uvx. */
export function bestChannel(distribution: Distribution, platform = PLATFORM): Channel | undefined {
  return channelsOf(distribution).find((channel) => channel !== "binary" || distribution.binary?.[platform]);
}

function packagePlan(channel: "npx" | "uvx", given: NonNullable<Distribution["npx"]>): Plan {
  const common = { channel, args: given.args ?? [], env: given.env ?? {}, namesCmd: given.cmd !== undefined };
  if (channel === "npx") {
    const [, name = "", pin] = given.package.match(NPM_PACKAGE) ?? [];
    return { ...common, name, pin, origin: given.package, cmd: given.cmd ?? posix.basename(name) };
  }
  const [, name = "", extras = "", at, range = ""] = given.package.match(PYTHON_PACKAGE) ?? [];
  // `name@1.0` is uvx's own shorthand, which a requirement spells `name==1.0`.
  const pin = at && at !== "latest" ? `==${at}` : range;
  return { ...common, name, pin: pin || undefined, origin: name + extras + pin, cmd: given.cmd ?? name };
}

/** The plan for a channel, or the reason why there is none. */
export function planOf(distribution: Distribution, channel: Channel, platform = PLATFORM): Plan | { reason: string } {
  const missing = { reason: `its distribution has no ${channel} channel` };
  if (channel === "npx" || channel === "uvx") {
    return distribution[channel] ? packagePlan(channel, distribution[channel]) : missing;
  }
  if (channel === "command") {
    const { cmd, args = [], env = {} } = distribution.command ?? {};
    return cmd ? { channel, cmd, args, env } : missing;
  }
  if (!distribution.binary) return missing;
  const build = distribution.binary[platform];
  if (!build) {
    return { reason: `no build is available for ${platform}, only for ${Object.keys(distribution.binary).join(", ")}` };
  }
  const { archive, cmd, args = [], env = {}, sha256 } = build;
  return { channel, origin: archive, cmd: pathInside(cmd) ?? cmd, args, env, sha256: sha256?.toLowerCase() };
}

function partsOf({ binary = {}, ...rest }: Distribution): [string, { env?: Variables } | undefined][] {
  return [
    ["npx", rest.npx],
    ["uvx", rest.uvx],
    ["command", rest.command],
    ...Object.entries(binary).map(([platform, build]): [string, typeof build] => [`binary.${platform}`, build]),
  ];
}

/** Each `env` in a distribution, by its place, such as `binary.linux-x86_64`. */
export function environmentsOf(distribution: Distribution): Map<string, Variables> {
  return new Map(partsOf(distribution).flatMap(([place, part]) => (part?.env ? [[place, part.env]] : [])));
}

export function mapEnvironments(
  distribution: Distribution,
  change: (env: Variables, place: string) => Variables,
): Distribution {
  const copy = structuredClone(distribution);
  for (const [place, part] of partsOf(copy)) if (part?.env) part.env = change(part.env, place);
  return copy;
}
