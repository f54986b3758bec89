const SECRET_NAME =
  /SECRET|PASSWORD|PASSWD|PASSPHRASE|TOKEN|CREDENTIAL|(ACCESS|PRIVATE|API|APP|ACCOUNT|CLIENT|CUSTOMER|ENCRYPTION|LICENSE)_?KEY|(^|_)(PASS|PWD|PAT)$|^TF_ENCRYPTION$|CLIENT_CERTIFICATE$/i;
// These name where a secret is, not the secret.
const POINTER_NAME = /_(FILES?|PATH|DIR|URL|URI|ENDPOINT|ARN|NAME)$|^GOOGLE_APPLICATION_CREDENTIALS$/i;
const SECRET_VALUE =
  /:\/\/[^\s/@:]*:[^\s@]+@|\b(password|pwd|accountkey|sharedaccesskey|sig|token)\s*=|PRIVATE KEY-----/i;

/** Whether a literal setting would put a secret into the contract, and so into Temporal's history. */
export const looksSecret = (name: string, value: string): boolean =>
  (SECRET_NAME.test(name) && !POINTER_NAME.test(name) && !/^(true|false|)$/i.test(value)) || SECRET_VALUE.test(value);

/** Variables that would change what a plan means, where it runs or what it prints. */
export const isControlledVariable = (name: string): boolean => /^TF_(CLI_ARGS.*|DATA_DIR|WORKSPACE|LOG.*)$/i.test(name);
