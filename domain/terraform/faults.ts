import type { Diagnostic } from '../diagnostic.js';

/** Why a command failed, which decides between retrying, calling the operator, and blaming the upgrade. */
export type Fault = 'lock' | 'passing' | 'credentials' | 'environment' | 'configuration';

/** The first that fits. Terraform words any failure to take a lock as a lock error, so its other causes come first. */
const SIGNS: [Fault, RegExp][] = [
  [
    'credentials',
    /ExpiredToken|token (has |is )?expired|InvalidClientTokenId|InvalidAccessKeyId|SignatureDoesNotMatch|no valid credential|failed to refresh cached|AccessDenied|Unauthori[sz]ed|Authori[sz]ationFailed|AADSTS\d|az login|could not find default credentials|invalid_grant|password authentication failed|failed to get shared config profile|Status ?Code[:=] ?40[13]/i,
  ],
  ['environment', /no space left on device|disk quota exceeded|read-only file system|permission denied/i],
  ['lock', /Error acquiring the state lock|Error locking state/i],
  [
    'passing',
    /text file busy|Required plugins are not installed|connection (reset|refused)|i\/o timeout|handshake timeout|deadline exceeded|temporary failure|unexpected EOF|bad connection|database system is|too many clients|Throttling|Rate exceeded|Too ?Many ?Requests|Status ?Code[:=] ?(429|50[0234])|Plugin did not respond|Request cancelled|timeout while waiting for plugin|^The command was killed/i,
  ],
  [
    'environment',
    /no such host|network is unreachable|no route to host|x509:|cannot allocate memory|too many open files|Unrecognized remote plugin message|Failed to (install|query available) provider|(Error loading|Failed to load) (the )?state|Error refreshing state|Failed to get existing workspaces/i,
  ],
];

/** Worded like a failure to install a provider or to load a state, but caused by the versions in use. */
const VERSION_CONFLICT =
  /does not match configured version constraint|no available releases match|unsupported checkable object|Unsupported state file format|state snapshot was created by/i;

export function faultOf(diagnostics: Diagnostic[]): Fault {
  const errors = diagnostics
    .filter(({ severity }) => severity === 'error')
    .map(({ summary, detail }) => `${summary} ${detail}`.replace(/\s+/g, ' '));
  if (errors.some((text) => VERSION_CONFLICT.test(text))) return 'configuration';
  return SIGNS.find(([, sign]) => errors.some((text) => sign.test(text)))?.[0] ?? 'configuration';
}

export const isWorthRetrying = (fault: Fault): boolean => fault === 'lock' || fault === 'passing';

export const NEXT_STEP: Record<Fault, string> = {
  lock: 'Wait for the holder. If it is dead, release the lock yourself with `force-unlock`. Then resume.',
  passing: 'It kept failing for some minutes. Resume to try again.',
  credentials: "Renew the worker's credentials (restart it if they are in its environment), then resume.",
  environment: 'Mend that on the worker, then resume.',
  configuration: 'Commit a mend and resume, bring it in through change.fixes and amend, or skip the stack.',
};
