import { InvalidArgumentError } from "commander";

/** Reads a flag's value as a count. */
export function wholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError("It must be a whole number.");
}
