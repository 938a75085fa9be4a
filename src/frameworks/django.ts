import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { databaseDefaults, defaultsFile, type Expression, namingSqlite } from './detect/config-files.ts';
import type { ConfigReader, Framework } from './framework.ts';

const STRING = `"[^"\\n]*"|'[^'\\n]*'`;
/** A dictionary's value: everything up to a comma that is outside its strings and brackets. */
const VALUE = `(?:${STRING}|\\((?:${STRING}|[^()"'])*\\)|[^,(){}"'#\\n])+`;
const URL_CALL = /(?:dj_database_url\.(?:config|parse)|\.(?:dj_)?db(?:_url)?)\(([^)]*)\)/g;

/** Reads `os.environ.get("DB_NAME", "shop")`, `env("DB_NAME", default="shop")`, `"shop"` and the like. */
function parse(source = ''): Expression {
  const [lookup = '', variable] = source.match(/[([]\s*["']([A-Z][A-Z\d_]*)["']/) ?? [];
  const rest = source.slice(source.indexOf(lookup) + lookup.length);
  return {
    variable,
    literal: rest.match(new RegExp(STRING))?.[0].slice(1, -1) ?? rest.match(/\b\d+\b/)?.[0],
  };
}

const readUrls: ConfigReader = (text, path, { envFiles, hardCoded }) => {
  for (const [call, inner = ''] of text.matchAll(URL_CALL)) {
    const [written, url] = inner.match(/["'](\w+:\/\/[^"'{}]*)["']/) ?? [];
    const named = inner.match(/["']([A-Z][A-Z\d_]*)["']/)?.[1];
    if (!written || !url) continue;
    if (named || !call.includes('.parse('))
      envFiles.push(defaultsFile(path, { [named ?? 'DATABASE_URL']: url }));
    else {
      const edit = { file: path, from: 'dj_database_url.parse(', to: 'dj_database_url.config(default=' };
      const subject = url.replace(/.*\/|\?.*/g, '');
      hardCoded.push({ kind: 'database-in-code', subject, detail: path, edit, directory: '.' });
    }
  }
};

const readSettings: ConfigReader = (source, path, facts) => {
  const text = source.replace(/^[ \t]*#.*/gm, '');
  readUrls(text, path, facts);
  const directory = dirname(dirname(path).replace(/\/settings$/, ''));
  const body = text.match(/^[ \t]*DATABASES\b[^=\n]*=\s*(\{.*\}[ \t]*$|\{[\s\S]*?^\})/m)?.[1] ?? '';
  // `"TEST": {"NAME": …}` is an option of a database, and no database itself.
  const aliases = body
    .replace(/["'](?:TEST|OPTIONS)["']\s*:\s*\{[^{}]*\}/g, '')
    .matchAll(/["'](\w+)["']\s*:\s*\{([^{}]*)\}/g);
  for (const [, alias = '', fields = ''] of aliases) {
    const written = (key: string): string[] =>
      fields.match(new RegExp(`["']${key}["']\\s*:\\s*(${VALUE})`, 'i'))?.map((part) => part.trim()) ?? [];
    const field = (key: string): Expression => parse(written(key)[1]);
    const [line, value] = written('NAME');
    const { variable, literal: name } = field('NAME');
    const engine = field('ENGINE').literal;
    const prefix = alias === 'default' ? '' : `${alias.toUpperCase()}_`;
    if (!line || !value) continue;
    if (engine?.includes('sqlite')) {
      const file = value.match(/["']([\w./-]+\.\w+)["']/)?.[1];
      if (file && !file.startsWith('/'))
        facts.envFiles.push(namingSqlite(path, `${prefix}SQLITE_FILE`, join(directory, file)));
    } else if (variable) {
      facts.envFiles.push(databaseDefaults(path, field('NAME'), engine, field));
    } else if (name) {
      const os = /^import os\b/m.test(text) ? 'os' : '__import__("os")';
      const to = line.replace(value, () => `${os}.environ.get("${prefix}DB_NAME", ${value})`);
      const edit = { file: path, from: line, to };
      facts.hardCoded.push({ kind: 'database-in-code', subject: name, detail: path, edit, directory });
    }
  }
};

const SETTINGS = [
  'settings.py',
  ...['base', 'local', 'dev', 'development'].map((name) => `settings/${name}.py`),
];

export const django = {
  name: 'Django',
  marker: {
    file: 'manage.py',
    server(directory) {
      const runner = ['uv', 'poetry'].find((name) => existsSync(join(directory, `${name}.lock`)));
      const start = [...(runner ? [runner, 'run', 'python'] : ['python3']), 'manage.py', 'runserver'];
      return { port: 8000, readsPort: 'nowhere', start, portArguments: ['{port}'] };
    },
  },
  configFiles: [{ endings: SETTINGS, read: readSettings }],
  template: { name: 'django' as const },
} satisfies Framework;
