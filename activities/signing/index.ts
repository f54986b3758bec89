export { type Identity, whoAmI } from './identity.js';
export { signText, type Verification, verifyText } from './ssh-signature.js';
