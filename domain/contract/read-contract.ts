import { type Contract, contractSchema } from './schema.js';
import { parse } from 'yaml';

export const readContract = (text: string, _fileName: string): Contract =>
  checkContract(parse(text, { schema: 'failsafe' }));
export const checkContract = (value: unknown): Contract => contractSchema.parse(value);
