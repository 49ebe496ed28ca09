/** Why a call failed. Branch on `code`; `message` is for people. */
export class LodgeError extends Error {
  override readonly name = 'LodgeError';
  /** The HTTP status, or 0 where there was no reply. */
  readonly status: number;
  /** One of the API's codes, such as `room_full`, or of the SDK's own, such as `timeout`. */
  readonly code: string;
  /** The end of the game's log, if it failed to start. */
  readonly log: string | undefined;
  /** How long Lodge asked the caller to stay away. */
  readonly retryAfterMs: number | undefined;

  constructor(
    status: number,
    code: string,
    message: string,
    details: { log?: string; retryAfterMs?: number; cause?: unknown } = {},
  ) {
    super(message, 'cause' in details ? { cause: details.cause } : {});
    this.status = status;
    this.code = code;
    this.log = details.log;
    this.retryAfterMs = details.retryAfterMs;
  }
}
