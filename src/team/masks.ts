import { existsSync } from "node:fs";
import { delimiter, isAbsolute } from "node:path";
import { maskSecrets } from "../adapters/acp/tail.ts";
import type { Launch } from "../adapters/launch.ts";
import { isRecord } from "../input.ts";
import type { Seat, TeamOptions } from "./context.ts";

export type Mask = (text: string) => string;
export type Masks = ReturnType<typeof createMasks>;

/** Of the variables that a program inherits from the bus, those that hold a secret. */
const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSPHRASE|CREDENTIALS?|(^|_)(PAT|PASS|AUTH|DSN))(_?\d+)?$/i;

const PUBLIC_NAME = /(MODEL|REGION|LOCATION|PROJECT|PROFILE|VERSION)(_?(ID|NAME))?$/i;

/** Paths, the names of models and regions, and plain words such as `production` belong in an answer. */
function keysIn({ env, secrets }: Launch): string[] {
  const valuesOf = (name: RegExp): string[] => Object.keys(env).flatMap((each) => (name.test(each) && env[each]) || []);
  const names = valuesOf(PUBLIC_NAME);
  const isWord = (value: string): boolean => value.length < (/\d/.test(value) ? 8 : 12);
  const isPath = (value: string): boolean => isAbsolute(value) && value.split(delimiter).some(existsSync);
  return [...secrets, ...valuesOf(SECRET_NAME)].filter(
    (value) => !isWord(value) && !isPath(value) && !names.includes(value),
  );
}

/** A copy of a JSON value with each of its texts masked. */
export function maskAll<Value>(value: Value, mask: Mask): Value {
  if (typeof value === "string") return mask(value) as Value;
  if (Array.isArray(value)) return value.map((each) => maskAll(each, mask)) as Value;
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, maskAll(each, mask)])) as Value;
}

/** Hides, in what a seat says, the keys of known formats and the values that its program was started with. */
export function createMasks({ bus, adapters }: TeamOptions) {
  const keysOf = new Map<string, string[]>();

  function learn(launch: Launch): void {
    keysOf.set(launch.adapterId, [...new Set([...(keysOf.get(launch.adapterId) ?? []), ...keysIn(launch)])]);
  }

  function exact({ id, adapter }: Seat): Mask {
    const bearer = bus.identity.bearerOf(id);
    return (text) => maskSecrets(text, [bearer, ...(keysOf.get(adapter) ?? [])]);
  }

  function of(seat: Seat): Mask {
    const known = exact(seat);
    return (text) => bus.secrets.mask(known(text));
  }

  return {
    learn,
    of,
    /** Only the values that Parley knows. A format such as a private key's could hide any text from the operator. */
    exact,

    /** For a turn that may be from before the bus started. An adapter that cannot launch tells no keys. */
    async recall({ adapter }: Seat): Promise<void> {
      if (!keysOf.has(adapter)) await adapters.launch(adapter).then(learn, () => undefined);
    },
  };
}
