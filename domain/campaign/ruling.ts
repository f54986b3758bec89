export interface Ruling {
  accepted: boolean;
  message: string;
  /** The runbook must stop what it is doing and look at the state again. */
  redirects: boolean;
}

export const refuse = (message: string): Ruling => ({ accepted: false, message, redirects: false });
export const accept = (message: string): Ruling => ({ accepted: true, message, redirects: false });
export const redirect = (message: string): Ruling => ({ accepted: true, message, redirects: true });
