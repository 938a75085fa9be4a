import { dirname, join } from 'node:path';
import { isTest } from '../shared/path-kinds.ts';
import { ancestorsOf } from '../shared/paths.ts';
import { defaultsFile } from './detect/config-files.ts';
import { ownFile } from './detect/python/paths.ts';
import { FOR_ELSEWHERE } from './detect/python/settings-module.ts';
import { addSqlite, fileInUrl } from './detect/python/sqlite.ts';
import { argumentsOf, assignmentIn, lastBrackets, statementsOf } from './detect/python/syntax.ts';
import { evaluate, type Scope } from './detect/python/values.ts';
import type { ConfigFileFacts, ConfigReader, Framework, ProjectReader } from './framework.ts';

const LOCAL_URL = /^[\w+]+:\/\/(?:.*@)?(?:localhost|127\.0\.0\.1|\[::1\]|\/(?=\w))/;

function addUrl(literal: string, file: string, line: number, label: string, facts: ConfigFileFacts): void {
  const place = { file, line, directory: dirname(file), mode: 'development' } as const;
  facts.renamed.push({ ...place, label, language: 'python', engine: undefined, url: { literal } });
}

/** An `env.py` that sets the URL, or makes its engine without it, leaves the one in this file unused. */
const readAlembic: ConfigReader = (text, path, facts, project) => {
  const option = (name: string) => new RegExp(`^${name}[ \\t]*[=:][ \\t]*(.*\\S)`, 'm').exec(text);
  const [url, scripts = 'alembic'] = [option('sqlalchemy\\.url'), option('script_location')?.[1]];
  const env =
    project.text(join(dirname(path), scripts.replace('%(here)s', '.'), 'env.py')) ?? 'engine_from_config(';
  const isUnused =
    /set_\w+_option\([^)]*sqlalchemy\.url|sqlalchemy\.url["']\] *=/.test(env) ||
    !env.includes('engine_from_config(');
  if (!url?.[1] || url[1].includes('%(') || isUnused) return;
  addUrl(
    url[1].replaceAll('%%', '%'),
    path,
    text.slice(0, url.index).split('\n').length,
    'ALEMBIC_DATABASE',
    facts,
  );
};

/** The first directory above a module that is no package. */
const startedIn = (path: string, project: ProjectReader): string =>
  ancestorsOf(path).findLast(
    (folder) =>
      !/(?:^|\/)(?:app|src)$/.test(folder) && project.text(join(folder, '__init__.py')) === undefined,
  ) ?? '.';

/** Local URLs in a module of settings. One that a variable overrides is that variable's default, and another's database is renamed. */
const readUrls: ConfigReader = (text, path, facts, project) => {
  if (!/localhost|127\.0\.0\.1|::1|:\/{3}/.test(text) || isTest(path) || /\bDATABASES\b/.test(text)) return;
  const scope: Scope = new Map([['__file__', ownFile(path)]]);
  const prefix = text.match(/\benv_prefix["']?\s*[=:]\s*["'](\w*)/)?.[1] ?? '';
  let inClass = '';
  for (const { text: statement, line, indent } of statementsOf(text)) {
    if (indent === 0) inClass = statement.match(/^class (.*)/)?.[1] ?? '';
    const { target = '', value = statement } = assignmentIn(statement) ?? {};
    const { head = '', inner = '' } = lastBrackets(value) ?? {};
    const makesEngine = /\bcreate_(?:async_)?engine$/.test(head);
    const given = argumentsOf(inner);
    const isWrapped = makesEngine || /^(?:Field|\w+Dsn|\w*Url)$/.test(head);
    const read = evaluate(isWrapped ? (given.get(0) ?? given.get('default') ?? '') : value, scope);
    if (!makesEngine) scope.set(target, read);
    const { literal = '' } = read;
    if (FOR_ELSEWHERE.test(inClass)) continue;
    // Flask-SQLAlchemy keeps it in the app's `instance` folder.
    const folder = /SQLALCHEMY_DATABASE_URI/.test(target) ? 'instance' : makesEngine && '.';
    const sqlite = fileInUrl(read);
    if (sqlite && folder) {
      const directory = join(startedIn(path, project), folder);
      addSqlite(sqlite, { file: path, label: 'SQLITE_FILE', directory, value: read }, facts);
    }
    if (!LOCAL_URL.test(literal)) continue;
    // pydantic-settings gives each field a variable of its name.
    const isField =
      inClass.includes('BaseSettings') && /^\w+\s*:/.test(statement) && !/alias|env=/.test(value);
    const variable = read.variable ?? (isField ? (prefix + target).toUpperCase() : undefined);
    if (variable) facts.envFiles.push(defaultsFile(path, { [variable]: literal }));
    else if (makesEngine || /SQLALCHEMY_DATABASE_UR[LI]/.test(target))
      addUrl(literal, path, line, 'SQLALCHEMY_DATABASE', facts);
  }
};

/** With Alembic, and the settings modules of FastAPI and Flask apps. */
export const sqlalchemy = {
  name: 'SQLAlchemy',
  configFiles: [
    { endings: ['alembic.ini'], read: readAlembic },
    {
      endings: ['config', 'settings', 'database', 'db', 'session', 'main', 'app'].map((name) => `${name}.py`),
      read: readUrls,
    },
  ],
} satisfies Framework;
