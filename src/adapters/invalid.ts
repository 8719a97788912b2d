import { ParleyError } from "../errors.ts";

/** An error about one field, worded as the schemas' are. */
export function invalid(field: string, why: string): ParleyError {
  return new ParleyError("INVALID_ARGUMENT", `${field}: ${why}.`, { field });
}
