import { dirname, join } from 'node:path';
import { quoteEnvValue } from '../shared/env-quote.ts';
import type { SharedNotice } from '../shared/notices.ts';
import { readText } from '../system/files.ts';
import { plainEnvFile } from './detect-env-files.ts';
import type { EnvFile, EnvMode, EnvVariable, ForeignStack } from './types.ts';

/** What tracked files, other than env files, say about databases and ports. */
export interface Settings {
  files: EnvFile[];
  /** Databases that no variable can reach. `variable` overrides the setting when the env files have it. */
  fixed: (SharedNotice & { variable?: string; directory: string })[];
  stacks: ForeignStack[];
}

type Reader = (text: string, path: string, settings: Settings) => void;

function settingsFile(
  path: string,
  directory: string,
  mode: EnvMode,
  role: EnvFile['role'],
  values: Record<string, string | undefined>,
): EnvFile {
  const variables = Object.entries(values).flatMap(([name, value]): EnvVariable[] => {
    const raw = value === undefined ? undefined : quoteEnvValue(value);
    return raw === undefined ? [] : [{ name, raw }];
  });
  return { ...plainEnvFile(path, role, variables), directory, mode };
}

/** The variables that name a database, given to a family of their own so that they bring their server. */
function databaseDefaults(
  variable: string,
  name: string,
  field: (key: string) => string | undefined,
  engine: string | undefined,
): Record<string, string | undefined> {
  const family = variable.replace(/_(NAME|DATABASE|DB)$/, '');
  return {
    [variable]: name,
    [`${family}_ENGINE`]: engine,
    [`${family}_HOST`]: field('host') ?? '',
    [`${family}_PORT`]: field('port'),
    [`${family}_USER`]: field('user'),
    [`${family}_PASSWORD`]: field('password'),
  };
}

const phpunit: Reader = (text, path, { files }) => {
  const tags = text.replace(/<!--.*?-->/gs, '').matchAll(/<(?:env|server)\s+name="(\w+)"\s+value="([^"]*)"/g);
  const values = Object.fromEntries([...tags].map(([, name, value]) => [name, value]));
  files.push(settingsFile(path, dirname(path), 'test', 'forced', values));
};

const railsDatabases: Reader = (text, path, { files, fixed }) => {
  const directory = dirname(dirname(path));
  const section = (name: string): string =>
    text.match(new RegExp(`^${name}:.*\\r?\\n((?:(?:[ \\t#].*)?\\r?\\n|[ \\t].*$)*)`, 'm'))?.[1] ?? '';
  for (const [mode, prefix] of [
    ['development', 'DEV'],
    ['test', 'TEST'],
  ] as const) {
    const body = section(mode) + section('default');
    const written = (key: string): RegExpMatchArray | null =>
      body.match(new RegExp(`^ +(${key}(?:name)?: *["']?([^#\\r\\n]*?)["']?) *(?:#.*)?$`, 'm'));
    const field = (key: string): string | undefined =>
      written(key)?.[2]?.replace(/^<%=.*?(?:[,{|] *["']?([^"'\s})]*)["']?[ })]*)?%>$/, '$1') || undefined;
    const [, line, value] = written('database') ?? [];
    if (!line || !value || field('adapter')?.includes('sqlite')) continue;
    const variable = value.match(/ENV(?:\.fetch\(|\[)["'](\w+)["']/)?.[1];
    const name = field('database');
    if (variable && name) {
      files.push(
        settingsFile(path, '.', 'base', 'default', databaseDefaults(variable, name, field, field('adapter'))),
      );
    } else if (!variable) {
      const edit = {
        file: path,
        from: line,
        to: `database: <%= ENV.fetch("${prefix}_DB_NAME", "${value}") %>`,
      };
      fixed.push({
        kind: 'database-in-code',
        subject: value,
        detail: path,
        edit,
        directory,
        variable: mode === 'development' ? 'DATABASE_URL' : undefined,
      });
    }
  }
};

const djangoDatabases: Reader = (text, path, { files, fixed }) => {
  const directory = dirname(dirname(path).replace(/\/settings$/, ''));
  const body = text.match(/^DATABASES\s*=\s*\{(.*?)^\}/ms)?.[1]?.replace(/^\s*#.*/gm, '') ?? '';
  const written = (key: string): RegExpMatchArray | null =>
    body.match(new RegExp(`["']${key}["']\\s*:\\s*(.*?),?\\s*$`, 'im'));
  const field = (key: string): string | undefined =>
    written(key)?.[1]?.match(/(?:^|[,=]\s*)["']?([\w./@:-]+)["']?\)?$/)?.[1];
  const [line, value] = written('NAME') ?? [];
  const engine = field('ENGINE');
  if (!line || !value || !engine) return;
  if (engine.includes('sqlite')) {
    const name = value.match(/BASE_DIR\W+([\w./-]+)["']/)?.[1];
    if (name)
      files.push(
        settingsFile(path, '.', 'base', 'default', {
          DJANGO_DB_ENGINE: 'sqlite',
          DJANGO_DB_NAME: join(directory, name),
        }),
      );
    return;
  }
  const variable = value.match(/[([]\s*["']([A-Z]\w*)["']/)?.[1];
  const name = field('NAME');
  if (variable && name) {
    files.push(settingsFile(path, '.', 'base', 'default', databaseDefaults(variable, name, field, engine)));
  } else if (name) {
    const os = /^import os\b/m.test(text) ? 'os' : '__import__("os")';
    const edit = {
      file: path,
      from: line.trim(),
      to: line.trim().replace(value, () => `${os}.environ.get("DB_NAME", ${value})`),
    };
    fixed.push({ kind: 'database-in-code', subject: name, detail: path, edit, directory });
  }
};

const supabase: Reader = (text, file, { stacks }) => {
  const ports = [...text.matchAll(/^\s*\w*port\s*=\s*(\d+)/gm)].map(([, port]) => Number(port));
  stacks.push({ file, ports: [54321, 54322, ...ports], commands: '`supabase db reset` and `supabase stop`' });
};

const READERS: [RegExp, Reader][] = [
  [/(?:^|\/)phpunit\.xml(?:\.dist)?$/, phpunit],
  [/(?:^|\/)config\/database\.yml$/, railsDatabases],
  [/\/settings(?:\/(?:base|local|dev|development))?\.py$/, djangoDatabases],
  [/(?:^|\/)supabase\/config\.toml$/, supabase],
];

export const SETTINGS_FILES = [
  'phpunit.xml',
  'phpunit.xml.dist',
  'database.yml',
  'settings.py',
  'base.py',
  'local.py',
  'dev.py',
  'development.py',
  'config.toml',
];

export function detectSettings(root: string, files: string[]): Settings {
  const settings: Settings = { files: [], fixed: [], stacks: [] };
  for (const [name, read] of READERS) {
    for (const path of files.filter((file) => name.test(file)))
      read(readText(join(root, path)) ?? '', path, settings);
  }
  return settings;
}
