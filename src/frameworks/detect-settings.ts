import { basename, dirname, join } from 'node:path';
import { readText } from '../system/files.ts';
import { djangoDatabases } from './django.ts';
import { defaultsFile, type Reader, type Settings } from './found.ts';
import { configsOf } from './node-frameworks.ts';
import { railsDatabases } from './rails.ts';

const phpunit: Reader = (text, path, { files }) => {
  const tags = text.replace(/<!--.*?-->/gs, '').matchAll(/<(?:env|server)\s+name="(\w+)"\s+value="([^"]*)"/g);
  const values = Object.fromEntries([...tags].map(([, name, value]) => [name, value]));
  files.push({ ...defaultsFile(path, values, dirname(path)), role: 'forced', mode: 'test' });
};

/** A new Laravel project's `.env` names no database, and its config then takes this file. */
const laravelDatabase: Reader = (text, path, { files }) => {
  const name = text.match(/env\('DB_DATABASE', database_path\('([\w.-]+)'\)\)/)?.[1];
  if (name) files.push(defaultsFile(path, { DB_DATABASE: `database/${name}` }, dirname(dirname(path))));
};

const supabase: Reader = (text, file, { stacks }) => {
  const ports = [...text.matchAll(/^\s*\w*port\s*=\s*(\d+)/gm)].map(([, port]) => Number(port));
  stacks.push({ file, ports: [54321, 54322, ...ports], commands: '`supabase db reset` and `supabase stop`' });
};

const PROXY_TARGET =
  /(?:\btarget|\bdestination|["'])\s*:\s*(?:(?:process\.)?env\.(\w+)\s*(?:\?\?|\|\|)\s*)?((["'`])((?:http|ws)s?:\/\/(?:localhost|127\.0\.0\.1):(\d+))([^"'`\n]*)\3)/g;

/** A dev server that proxies to a fixed port would send the worktree's requests to the main checkout. */
const proxyTargets: Reader = (text, path, { files, fixed }) => {
  const directory = dirname(path);
  const code = text.replace(/^\s*\/\/.*/gm, '');
  for (const [, variable, from = '', , origin = '', port, rest] of code.matchAll(PROXY_TARGET)) {
    if (variable) files.push(defaultsFile(path, { [variable]: origin + rest }, directory));
    else {
      // Each target needs a variable of its own.
      const earlier = fixed.filter(({ edit }) => edit?.file === path).length;
      const to = `process.env.PROXY${earlier === 0 ? '' : earlier + 1}_URL ?? ${from}`;
      const edit = rest?.includes('${') ? undefined : { file: path, from, to };
      fixed.push({ kind: 'local-service', subject: origin + rest, detail: port, edit, directory });
    }
  }
};

const DEV_SERVER_CONFIGS = ['vite', 'next'].flatMap(configsOf);

/** Each reader, with the ends of the paths that it reads. */
const READERS: [Reader, string[]][] = [
  [phpunit, ['phpunit.xml', 'phpunit.xml.dist']],
  [laravelDatabase, ['config/database.php']],
  [railsDatabases, ['config/database.yml']],
  [
    djangoDatabases,
    ['settings.py', ...['base', 'local', 'dev', 'development'].map((name) => `settings/${name}.py`)],
  ],
  [supabase, ['supabase/config.toml']],
  [proxyTargets, DEV_SERVER_CONFIGS],
];

export const SETTINGS_FILES = READERS.flatMap(([, endings]) => endings.map((ending) => basename(ending)));

export function detectSettings(root: string, files: string[]): Settings {
  const settings: Settings = { files: [], fixed: [], stacks: [] };
  for (const [read, endings] of READERS) {
    for (const path of files.filter((file) => endings.some((ending) => `/${file}`.endsWith(`/${ending}`))))
      read(readText(join(root, path)) ?? '', path, settings);
  }
  return settings;
}
