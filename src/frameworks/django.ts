import { dirname, join } from 'node:path';
import { databaseFamily, defaultsFile, type Expression, type Reader } from './found.ts';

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

const urlSettings: Reader = (text, path, { files, fixed }) => {
  for (const [call, inner = ''] of text.matchAll(URL_CALL)) {
    const [written, url] = inner.match(/["'](\w+:\/\/[^"'{}]*)["']/) ?? [];
    const named = inner.match(/["']([A-Z][A-Z\d_]*)["']/)?.[1];
    if (!written || !url) continue;
    if (named || !call.includes('.parse('))
      files.push(defaultsFile(path, { [named ?? 'DATABASE_URL']: url }));
    else {
      const edit = { file: path, from: 'dj_database_url.parse(', to: 'dj_database_url.config(default=' };
      fixed.push({
        kind: 'database-in-code',
        subject: url.replace(/.*\/|\?.*/g, ''),
        detail: path,
        edit,
        directory: '.',
      });
    }
  }
};

export const djangoDatabases: Reader = (source, path, settings) => {
  const text = source.replace(/^[ \t]*#.*/gm, '');
  urlSettings(text, path, settings);
  const directory = dirname(dirname(path).replace(/\/settings$/, ''));
  const body = text.match(/^[ \t]*DATABASES\b[^=\n]*=\s*(\{.*\}[ \t]*$|\{[\s\S]*?^\})/m)?.[1] ?? '';
  // Options such as `"TEST": {"NAME": …}` have a name and no engine, and so are passed over.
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
        settings.files.push(
          defaultsFile(path, { [`${prefix}SQLITE_FILE`]: `sqlite:${join(directory, file)}` }),
        );
    } else if (variable) {
      settings.files.push(defaultsFile(path, databaseFamily(variable, name, engine, field)));
    } else if (name) {
      const os = /^import os\b/m.test(text) ? 'os' : '__import__("os")';
      const to = line.replace(value, () => `${os}.environ.get("${prefix}DB_NAME", ${value})`);
      const edit = { file: path, from: line, to };
      settings.fixed.push({ kind: 'database-in-code', subject: name, detail: path, edit, directory });
    }
  }
};
