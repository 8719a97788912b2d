import { createPatch, OMIT_HEADERS } from "diff";
import type { DecisionView } from "../../bus/decisions.ts";
import type { DecisionAnswer, DecisionDetail, DecisionField, DecisionOption } from "../../store/schema/bus.ts";
import type { Question } from "../follow/converse.ts";
import { type Output, oneLine, styled } from "../output.ts";
import type { Keyboard } from "./keyboard.ts";

const DIFF_MS = 1000;

const declines = ({ kind }: DecisionOption): boolean => kind?.startsWith("reject") === true;

/** The mildest way to say no. */
export const refusalOf = ({ options }: DecisionView): DecisionOption | undefined =>
  options.find(({ kind }) => kind === "reject_once") ?? options.find(declines);

function showDetail(out: Output, { text, command, paths = [], diffs = [], input }: DecisionDetail): void {
  if (text) out.note(text);
  if (command) out.note(styled("bold", `$ ${command}`));
  for (const path of paths) if (!diffs.some((diff) => diff.path === path)) out.note(oneLine(path));
  for (const { path, old_text, new_text } of diffs) {
    out.note(styled("bold", oneLine(path)));
    const patch = createPatch(path, old_text ?? "", new_text, "", "", {
      timeout: DIFF_MS,
      headerOptions: OMIT_HEADERS,
    });
    for (const line of (patch ?? new_text.replace(/^/gm, "+")).trimEnd().split(/\r?\n/))
      out.note(line.startsWith("+") ? styled("green", line) : line.startsWith("-") ? styled("red", line) : line);
  }
  if (input !== undefined && !command && !diffs.length) out.note(JSON.stringify(input, null, 2));
}

function yesOrNo(line: string): boolean | undefined {
  return /^y(es)?$/i.test(line) ? true : /^no?$/i.test(line) ? false : undefined;
}

/** What a typed line means for a field; nothing if it fits none of its values. */
function meaningOf({ type, options = [], other }: DecisionField, line: string): unknown {
  const pick = (word: string): string | undefined => (/^\d+$/.test(word) ? options[Number(word) - 1]?.id : undefined);
  if (type === "boolean") return yesOrNo(line);
  if (type === "number") return Number.isFinite(Number(line)) ? Number(line) : undefined;
  if (type === "choice") return pick(line) ?? (other ? line : undefined);
  if (type !== "choices") return line;
  const picked = line.split(/[\s,]+/).map(pick);
  return picked.every(Boolean) ? picked : other ? [line] : undefined;
}

const HINTS: Record<DecisionField["type"], string> = {
  text: "Answer",
  folder: "Folder",
  number: "Number",
  boolean: "y or n",
  choice: "Number",
  choices: "Numbers",
};

/** Puts a decision to the person. Nothing if it closes meanwhile, or the input ends. */
export async function askPerson(
  out: Output,
  keyboard: Keyboard,
  { decision, closed, problem }: Question,
): Promise<DecisionAnswer | undefined> {
  const list = (options: { label: string; description?: string }[]): void => {
    for (const [at, { label, description }] of options.entries())
      out.note(`  ${at + 1}  ${oneLine(label)}`, styled("dim", description ? `  ${oneLine(description)}` : ""));
  };

  async function read<Value>(prompt: string, meaning: (line: string) => Value | undefined): Promise<Value | undefined> {
    for (;;) {
      const line = await keyboard.readLine(`${prompt}: `, closed);
      const value = line === undefined ? undefined : meaning(line);
      if (line === undefined || value !== undefined) return value;
    }
  }

  const { title, detail, options, fields } = decision;
  out.note();
  if (problem) out.note(styled("red", problem));
  out.note(styled("yellow", oneLine(title)));
  showDetail(out, detail);

  const values: Record<string, unknown> = {};
  for (const field of fields) {
    if (!title.endsWith(field.label)) out.note(styled("bold", field.label));
    if (field.description) out.note(styled("dim", field.description));
    list(field.options ?? []);
    const isOptional = !field.required || field.default !== undefined;
    const hint = `${HINTS[field.type]}${field.other ? ", or your own words" : ""}${isOptional ? " (Enter skips)" : ""}`;
    const value = await read(hint, (line) => (line ? meaningOf(field, line) : isOptional ? null : undefined));
    if (value === undefined) return undefined;
    if (value !== null) values[field.id] = value;
  }
  const [accept, ...others] = options.filter((option) => !declines(option));
  if (fields.length && accept && !others.length) return { option: accept.id, values };

  list(options);
  const yes = options.find(({ kind }) => kind === "allow_once") ?? (others.length ? undefined : accept);
  const option = await read(yes ? "y, n or a number" : "Number", (line) => {
    const agrees = yesOrNo(line);
    return agrees === undefined ? options[Number(line) - 1] : agrees ? yes : refusalOf(decision);
  });
  return option && { option: option.id, values };
}
