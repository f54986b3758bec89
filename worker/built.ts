import { createRequire } from 'node:module';

/** The path of a file in dist/, whether this module runs from there or, in a test, from its source. */
export const builtFile = (path: string): string => createRequire(import.meta.url).resolve(`#built/${path}`);
