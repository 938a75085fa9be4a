import { dirname } from 'node:path';
import { defaultsFile } from './detect/config-files.ts';
import type { ConfigReader, Framework } from './framework.ts';

const readPhpunit: ConfigReader = (text, path, { envFiles }) => {
  const tags = text.replace(/<!--.*?-->/gs, '').matchAll(/<(?:env|server)\s+name="(\w+)"\s+value="([^"]*)"/g);
  const values = Object.fromEntries([...tags].map(([, name, value]) => [name, value]));
  envFiles.push({ ...defaultsFile(path, values, dirname(path)), role: 'forced', mode: 'test' });
};

/** A new project's `.env` names no database, so Laravel uses the SQLite file that this config file names. */
const readDatabase: ConfigReader = (text, path, { envFiles }) => {
  const name = text.match(/env\('DB_DATABASE', database_path\('([\w.-]+)'\)\)/)?.[1];
  if (name) envFiles.push(defaultsFile(path, { DB_DATABASE: `database/${name}` }, dirname(dirname(path))));
};

export const laravel = {
  name: 'Laravel',
  marker: {
    file: 'artisan',
    server: () => ({
      port: 8000,
      portVariable: 'SERVER_PORT',
      readsPort: 'file',
      start: ['php', 'artisan', 'serve'],
      portArguments: ['--port={port}'],
    }),
  },
  configFiles: [
    { endings: ['phpunit.xml', 'phpunit.xml.dist'], read: readPhpunit },
    { endings: ['config/database.php'], read: readDatabase },
  ],
  keyFiles: /(?:^|\/)storage\/oauth-(?:private|public)\.key$/,
  template: { name: 'laravel' as const },
} satisfies Framework;
