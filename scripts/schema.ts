import { writeFileSync } from 'node:fs';
import { jsonSchemaText } from './json-schema.ts';

writeFileSync('worktree.env.schema.json', jsonSchemaText());
