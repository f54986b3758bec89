export { createRedactor, REDACTED, type Redactor } from './redactor.js';
export { secretsOfPlans, secretsOfState } from './secrets.js';
