import { ParleyError } from "../../errors.ts";

/** One character or one folder name, or `ANY_RUN` for any number of them. */
const ANY_RUN = Symbol("any run");
const ANY_ONE = Symbol("any character");
type Run<Item> = (Item | typeof ANY_RUN)[];
type Character = string | typeof ANY_ONE;
/** A literal name, or one with wildcards. */
type Name = string | Run<Character>;
/** The alternatives that its braces stand for. */
export type Glob = Run<Name>[];

const ALTERNATIVES = 32;
const BRACES = /\{([^{}]*,[^{}]*)\}/;

/** Brackets are not wildcards, since they are common in file names such as `[id].tsx`. */
export const hasWildcard = (text: string): boolean => /[*?]|\{.*,/.test(text);

function expand(glob: string): string[] {
  const done: string[] = [];
  const todo = [glob];
  for (let text = todo.pop(); text !== undefined; text = todo.pop()) {
    const whole = text;
    const options = whole.match(BRACES)?.[1]?.split(",");
    if (options) todo.push(...options.map((option) => whole.replace(BRACES, () => option)));
    else done.push(whole);
    if (done.length + todo.length > ALTERNATIVES)
      throw new ParleyError("INVALID_ARGUMENT", `paths: a glob's braces may stand for at most ${ALTERNATIVES} paths`);
  }
  return done;
}

function toName(text: string): Name | typeof ANY_RUN {
  if (text === "**") return ANY_RUN;
  if (!/[*?]/.test(text)) return text;
  return [...text].map((character) => (character === "*" ? ANY_RUN : character === "?" ? ANY_ONE : character));
}

/** The paths under the literal `root` that `glob` matches; `root` itself if `glob` is empty. */
export function compile(root: string, glob: string): Glob {
  const split = (path: string): string[] => path.split(/[\\/]/).filter(Boolean);
  return expand(glob).map((each) => [...split(root), ...split(each).map(toName)]);
}

/** Whether some sequence fits both patterns. */
function meet<Item>(a: Run<Item>, b: Run<Item>, fit: (x: Item, y: Item) => boolean): boolean {
  if (!b.includes(ANY_RUN)) return matches(a, b as Item[], fit);
  if (!a.includes(ANY_RUN)) return matches(b, a as Item[], fit);
  // Each one's run can take the other's whole middle, so only the two ends have to agree.
  const agree = (from: number, step: number): boolean => {
    for (let at = from; ; at += step) {
      const [x, y] = [a.at(at), b.at(at)];
      if (x === ANY_RUN || y === ANY_RUN) return true;
      if (!fit(x as Item, y as Item)) return false;
    }
  };
  return agree(0, 1) && agree(-1, -1);
}

/** Goes back only to the newest run, so it never takes exponential time. */
function matches<Item>(pattern: Run<Item>, items: Item[], fit: (x: Item, y: Item) => boolean): boolean {
  let at = 0;
  let run: { after: number; taken: number } | undefined;
  for (let next = 0; next < items.length; ) {
    const wanted = pattern[at];
    if (wanted === ANY_RUN) run = { after: ++at, taken: next };
    else if (wanted !== undefined && fit(wanted, items[next] as Item)) [at, next] = [at + 1, next + 1];
    else if (run) [at, next] = [run.after, ++run.taken];
    else return false;
  }
  return pattern.slice(at).every((wanted) => wanted === ANY_RUN);
}

const charactersFit = (x: Character, y: Character): boolean => x === y || x === ANY_ONE || y === ANY_ONE;

const namesFit = (x: Name, y: Name): boolean =>
  typeof x === "string" && typeof y === "string" ? x === y : meet<Character>([...x], [...y], charactersFit);

/** Whether some path matches both. */
export const overlap = (a: Glob, b: Glob): boolean => a.some((x) => b.some((y) => meet(x, y, namesFit)));
