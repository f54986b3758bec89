// Run after `npm run build`, whenever the contract's schema changes.
import { readFileSync, writeFileSync } from 'node:fs';
import { contractJsonSchema, withKeyTables } from '../dist/domain/contract/reference.js';

const page = new URL('../docs/contract.md', import.meta.url);
writeFileSync(page, withKeyTables(readFileSync(page, 'utf8')));
writeFileSync(new URL('campaign.schema.json', page), `${JSON.stringify(contractJsonSchema(), null, 2)}\n`);
