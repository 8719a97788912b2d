/** Names that differ only in case, spacing or Unicode form fold to the same text. */
export function fold(name: string): string {
  if (/^[!-~]*$/.test(name)) return name.toLowerCase();
  return tidy(name.normalize("NFKC").replace(/\p{Default_Ignorable_Code_Point}/gu, ""))
    .toUpperCase()
    .toLowerCase();
}

/** One line, without control characters or the ones that reorder text. */
export function tidy(name: string): string {
  return name
    .replace(/\p{Bidi_Control}/gu, "")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
}

/** These name everyone, or an author who is not an agent. */
export const RESERVED_HANDLES: ReadonlySet<string> = new Set(["all", "operator", "system", "guest", "human"]);

const HANDLE_LENGTH = 64;

/** The nearest handle to a name: letters, digits, `_`, `-` and `.`, with a letter, digit or `_` at each end. */
export function toHandle(name: string): string {
  const slug = [...name.normalize("NFKC").replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, "-")].slice(0, HANDLE_LENGTH).join("");
  return slug.replace(/^[.-]+|[.-]+$/g, "") || "agent";
}
