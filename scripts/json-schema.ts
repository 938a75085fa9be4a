import { toJSONSchema } from 'zod/mini';
import { configSchema } from '../src/config/schema.ts';

export const jsonSchemaText = (): string =>
  `${JSON.stringify(toJSONSchema(configSchema, { target: 'draft-7' }), null, 2)}\n`;
