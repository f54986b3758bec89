/** An error that a person can act on: a stable code, the cause, and the next step. */
export class TfwaveError extends Error {
  override readonly name = 'TfwaveError';

  constructor(
    readonly code: string,
    message: string,
    readonly next: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
