import { dirname, isAbsolute, join } from 'node:path';
import { engineNamed } from '../../features/databases/engines.ts';
import { namesDatabase } from '../../features/databases/plan/from-family.ts';
import { RUN_MODES } from '../../features/env/plan/view.ts';
import type { RunMode } from '../../shared/reports.ts';
import { databaseDefaults, defaultsFile, type Expression, namingSqlite } from '../detect/config-files.ts';
import type { ConfigFileFacts, ConfigReader } from '../framework.ts';
import { type Configuration, readConfigurations } from './database-yml.ts';
import { type Scope, textOf } from './ruby-expression.ts';

const PREFIXES = { development: 'DEV', test: 'TEST' };

/** One configuration, with what its values are read by. */
interface Found extends Configuration {
  mode: RunMode;
  /** Its place among its mode's. */
  index: number;
  scope: Scope;
}

interface File {
  path: string;
  directory: string;
  lines: string[];
  all: Found[];
}

const valueIn = ({ fields }: Configuration, ...keys: string[]): Expression | undefined =>
  keys.map((key) => fields.get(key)?.value()).find(Boolean);

/** Rails takes `CACHE_DATABASE_URL` for `cache`, and `DATABASE_URL` for `primary`, where the file has no `url`. */
function urlOf(found: Found): Expression | undefined {
  const { name, fields, scope } = found;
  if (fields.has('url')) return valueIn(found, 'url');
  const variables = [`${name.toUpperCase()}_DATABASE_URL`, ...(name === 'primary' ? ['DATABASE_URL'] : [])];
  return { variable: variables.find((variable) => scope.variable(variable)) };
}

/** Whether one exported value of its variable would be right for every configuration that reads it. */
function isForOne({ variable, literal }: Expression, { all, lines }: File): boolean {
  const reading = new RegExp(`["']${variable?.replace(/\W/g, '')}["']`);
  return all.every(({ fields }) =>
    ['database', 'url'].every((key) => {
      const field = fields.get(key);
      const value = field?.value();
      const isReader = value?.variable === variable || reading.test(lines[(field?.line ?? 0) - 1] ?? '');
      return !isReader || (value?.variable === variable && value?.literal === literal);
    }),
  );
}

const nameInUrl = (url = ''): string | undefined => url.match(/\/\/[^/]*\/([\w.-]+)/)?.[1];

function nameOf(found: Found): string | undefined {
  const text = (value: Expression | undefined) => value && textOf(value, found.scope);
  return nameInUrl(text(urlOf(found))) ?? text(valueIn(found, 'database'));
}

/**
 * The name that the file gives a test database, if a variable such as DATABASE_URL puts development's in its place.
 * That variable is exported, whereas in the main checkout often only `bin/dev` loads it.
 */
function nameApart(found: Found, { all }: File): string | undefined {
  const name = nameOf(found);
  const written = nameInUrl(urlOf(found)?.literal) ?? valueIn(found, 'database')?.literal;
  const isTaken = all.some((other) => other.mode === 'development' && nameOf(other) === name);
  return found.mode === 'test' && isTaken && written !== name ? written : undefined;
}

const labelOf = ({ mode, index, name }: Pick<Found, 'mode' | 'index' | 'name'>): string =>
  `${PREFIXES[mode]}_${index === 0 ? '' : `${name.toUpperCase().replace(/\W/g, '_')}_`}DATABASE`;

function unreadable({ path, directory }: File, line: number, label: string, facts: ConfigFileFacts): void {
  const subject = `${path}:${line}`;
  if (facts.hardCoded.some((other) => other.subject === subject)) return;
  facts.hardCoded.push({
    kind: 'database-in-code',
    subject,
    detail: path,
    place: { file: path, line },
    directory,
    label,
    renamedIn: 'ruby',
    advice: `wt-env cannot read this line; write it with plain text and ENV, or give the database's URL as \`databases.${label}.source\` in worktree.env.yaml`,
  });
}

function readOne(found: Found, file: File, facts: ConfigFileFacts): void {
  const { fields, mode, index, scope } = found;
  const { path, directory } = file;
  const text = (value: Expression | undefined) => value && textOf(value, scope);
  const [url, name = {}] = [urlOf(found), valueIn(found, 'database')];
  const adapter = text(valueIn(found, 'adapter'));
  const engine = engineNamed(adapter ?? '');
  const line = (fields.get('database') ?? fields.get('url'))?.line ?? 1;
  const lead = PREFIXES[mode] + (index === 0 ? '' : index + 1);
  // A whole URL makes the other parts needless.
  const needed = /\/\/[^/]+\/\w/.test(text(url) ?? '') ? [] : ['url', 'adapter', 'database', 'host', 'port'];
  const unread = needed.map((key) => fields.get(key)).find((field) => field && !field.value());
  const sqliteFile =
    text(url)?.match(/^sqlite3:([^?]*)/)?.[1] ?? (engine === 'sqlite' ? name.literal : undefined);
  if (unread || (!engine && !text(url) && text(name))) {
    unreadable(file, unread?.line ?? line, labelOf(found), facts);
    return;
  }

  if (sqliteFile && isAbsolute(sqliteFile)) {
    const advice = 'make the path relative';
    facts.hardCoded.push({
      kind: 'database-in-code',
      subject: sqliteFile,
      detail: path,
      directory,
      label: labelOf(found),
      advice,
    });
    return;
  }

  // An exported DATABASE_URL would also be taken by a configuration that has no `url`.
  const haveUrls = file.all.every((other) => other.fields.has('url'));
  if (url?.variable && url.literal && !sqliteFile && haveUrls && isForOne(url, file))
    facts.envFiles.push(defaultsFile(path, { [url.variable]: url.literal }));
  // Rails builds the test database from the schema.
  if (sqliteFile && mode === 'development' && !sqliteFile.includes(':memory:'))
    facts.envFiles.push(namingSqlite(path, `${lead}_SQLITE_FILE`, join(directory, sqliteFile)));
  if (sqliteFile) return;

  const parts = {
    host: valueIn(found, 'host'),
    port: valueIn(found, 'port'),
    user: valueIn(found, 'username', 'user'),
    password: valueIn(found, 'password'),
  };
  const own = name.variable && isForOne(name, file) ? name : undefined;
  // A variable of a usual name is given the clone's name too, which also reaches commands without the template.
  if (
    name.variable &&
    namesDatabase(name.variable) &&
    engine !== 'sqlite' &&
    (own || scope.variable(name.variable))
  ) {
    const field = (key: keyof typeof parts) => ({
      variable: parts[key]?.variable,
      literal: text(parts[key]),
    });
    facts.envFiles.push(databaseDefaults(path, own ?? { variable: name.variable }, adapter, field));
  }
  const from = file.lines[line - 1]?.match(/database:\s*(?:.*%>["']?|\S+)/)?.[0];
  const to = `database: <%= ENV.fetch("${lead}_DB_NAME", "${text(name)}") %>`;
  facts.renamed.push({
    label: own?.variable ?? labelOf(found),
    language: 'ruby',
    file: path,
    line,
    directory,
    mode,
    engine,
    url,
    name,
    nameApart: nameApart(found, file),
    socket: valueIn(found, 'socket'),
    ...parts,
    edit: from && !text(url) && !from.includes('Rails.env') ? { file: path, from, to } : undefined,
  });
}

export const readDatabases: ConfigReader = (source, path, facts) => {
  const directory = dirname(dirname(path));
  const file: File = { path, directory, lines: source.replace(/^\uFEFF/, '').split(/\r\n?|\n/), all: [] };
  for (const mode of RUN_MODES) {
    const names = new Map([
      ['Rails.env', { literal: mode }],
      ['Rails.root', { literal: '.' }],
    ]);
    const scope: Scope = { variable: facts.variablesIn(directory, mode), names };
    const found = readConfigurations(file.lines.join('\n'), mode, scope);
    if ('line' in found) unreadable(file, found.line, labelOf({ mode, index: 0, name: '' }), facts);
    else file.all.push(...found.map((one, index) => ({ ...one, mode, index, scope })));
  }
  for (const found of file.all) readOne(found, file, facts);
};
