import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../system/files.ts';
import type { Framework } from './framework.ts';
import { rack } from './rack.ts';
import { readDatabases } from './rails/databases.ts';

export const rails = {
  name: 'Rails',
  language: 'ruby',
  marker: {
    file: 'config.ru',
    server(directory) {
      if (!['bin/rails', 'config/application.rb'].some((path) => existsSync(join(directory, path)))) return;
      const start = ['bin/rails', 'server'];
      const inPuma = readText(join(directory, 'config/puma.rb'))?.match(
        /^[ \t]*port\b[^#\n]*?\b(\d{4,5})\b/m,
      )?.[1];
      return {
        ...rack.marker.server(directory),
        port: Number(inPuma ?? 3000),
        readsPort: 'environment',
        start,
      };
    },
  },
  configFiles: [{ endings: ['config/database.yml'], read: readDatabases, mayBeIgnored: true }],
  namesDatabaseInCode: true,
  keyFiles: /(?:^|\/)config\/(?:secrets\.yml|(?:master|credentials\/(?:development|test))\.key)$/,
  template: { name: 'rails' as const },
} satisfies Framework;
