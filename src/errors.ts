/** Every error code with its HTTP status. The mixed-case codes are the ones AgentChatBus clients match on. */
const STATUS = {
  INVALID_ARGUMENT: 400,
  CONTENT_BLOCKED: 400,
  MissingSyncFieldsError: 400,
  ReplyTokenInvalidError: 400,
  AUTHENTICATION_REQUIRED: 401,
  InvalidCredentials: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  THREAD_NOT_FOUND: 404,
  MESSAGE_NOT_FOUND: 404,
  CONFLICT: 409,
  THREAD_CLOSED: 409,
  SeqMismatchError: 409,
  ReplyTokenReplayError: 409,
  TOO_LARGE: 413,
  RATE_LIMITED: 429,
  INTERNAL: 500,
  /** A download, an installer, git or an agent's program failed. */
  UPSTREAM_FAILED: 502,
  UNAVAILABLE: 503,
  STORAGE_FAILED: 507,
} as const;

export type ErrorCode = keyof typeof STATUS;

export interface ErrorBody {
  error: ErrorCode;
  detail: string;
  [more: string]: unknown;
}

/** The one error type. `detail` is shown to the caller, so it says what to do next; `cause` is only logged. */
export class ParleyError extends Error {
  constructor(
    readonly code: ErrorCode,
    detail: string,
    readonly extra: Record<string, unknown> = {},
    options?: ErrorOptions,
  ) {
    super(detail, options);
  }

  get status(): (typeof STATUS)[ErrorCode] {
    return STATUS[this.code];
  }

  get body(): ErrorBody {
    return { error: this.code, detail: this.message, ...this.extra };
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or SQLite error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

const STORAGE_CODES = /^(ENOSPC|EDQUOT|EROFS|EACCES|SQLITE_(FULL|IOERR|READONLY|CANTOPEN))/;

/** What a caller is told about anything thrown. */
export function toParleyError(error: unknown): ParleyError {
  if (error instanceof ParleyError) return error;
  const storage = [error, error instanceof Error ? error.cause : undefined].find((each) =>
    STORAGE_CODES.test(codeOf(each) ?? ""),
  );
  if (storage) {
    const detail = `Parley cannot write to the disk (${messageOf(storage)}). Nothing was stored. Free some disk space or make the folder writable, then try again.`;
    return new ParleyError("STORAGE_FAILED", detail, {}, { cause: error });
  }
  return new ParleyError(
    "INTERNAL",
    "Parley failed unexpectedly. Try again; its log has the cause.",
    {},
    { cause: error },
  );
}
