import { maskSecrets } from "../adapters/acp/tail.ts";
import type { Launch } from "../adapters/launch.ts";
import { isRecord } from "../input.ts";
import type { Seat, TeamOptions } from "./context.ts";

export type Mask = (text: string) => string;
export type Masks = ReturnType<typeof createMasks>;

/** Other variables hold paths and model names, which an answer has every reason to mention. */
const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSPHRASE|CREDENTIALS?)$/i;
/** Shorter values are stand-ins such as `dummy`, and plain words. */
const SHORTEST_KEY = 12;

/** A copy of a JSON value with each of its texts masked. */
export function maskAll<Value>(value: Value, mask: Mask): Value {
  if (typeof value === "string") return mask(value) as Value;
  if (Array.isArray(value)) return value.map((each) => maskAll(each, mask)) as Value;
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, maskAll(each, mask)])) as Value;
}

/** Hides, in what a seat says, the keys of known formats and those that its program was started with. */
export function createMasks({ bus, adapters }: TeamOptions) {
  const keysOf = new Map<string, string[]>();

  function learn({ adapterId, env }: Launch): void {
    const keys = Object.entries(env).flatMap(([name, value]) =>
      SECRET_NAME.test(name) && value.length >= SHORTEST_KEY && !value.startsWith("/") ? [value] : [],
    );
    keysOf.set(adapterId, [...new Set([...(keysOf.get(adapterId) ?? []), ...keys])]);
  }

  function of({ id, adapter }: Pick<Seat, "id" | "adapter">): Mask {
    const bearer = bus.identity.bearerOf(id);
    return (text) => bus.secrets.mask(maskSecrets(text, [bearer, ...(keysOf.get(adapter) ?? [])]));
  }

  return {
    learn,
    of,

    /** For a turn that may be from before the bus started. An adapter that cannot launch tells no keys. */
    async forHistory(seat: Seat): Promise<Mask> {
      if (!keysOf.has(seat.adapter)) await adapters.launch(seat.adapter).then(learn, () => undefined);
      return of(seat);
    },
  };
}
