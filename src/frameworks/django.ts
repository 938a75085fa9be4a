import { basename, dirname, join } from 'node:path';
import { ENGINES, engineNamed } from '../features/databases/engines.ts';
import { isTest } from '../shared/path-kinds.ts';
import { ancestorsOf } from '../shared/paths.ts';
import { databaseDefaults, defaultsFile } from './detect/config-files.ts';
import { pythonCommand } from './detect/python/environment.ts';
import { FOR_ELSEWHERE, moduleFile, SettingsModule } from './detect/python/settings-module.ts';
import { addSqlite, fileInUrl } from './detect/python/sqlite.ts';
import { URL_KEY, type Value } from './detect/python/values.ts';
import type { ConfigFileFacts, ConfigReader, Framework, ProjectReader, Server } from './framework.ts';

/** One entry of `DATABASES`, and the module in which it holds. */
interface Alias {
  alias: string;
  fields: Map<string, Value>;
  module: string;
  directory: string;
  isOptional: boolean;
}

/** For `redirect: false`: the change that lets a variable name the database. */
function editOf({ source, place }: Value, variable: string, isUrl: boolean, project: ProjectReader) {
  const { file = '' } = place ?? {};
  const text = project.text(file) ?? '';
  if (isUrl) {
    const from = 'dj_database_url.parse(';
    return text.includes(from) ? { file, from, to: 'dj_database_url.config(default=' } : undefined;
  }
  const from = text
    .match(/["']NAME["']\s*:\s*(?:"[^"\n]*"|'[^'\n]*'|\w+)/g)
    ?.find((one) => one.endsWith(source));
  const os = /^import os\b/m.test(text) ? 'os' : '__import__("os")';
  return from
    ? { file, from, to: `${from.slice(0, -source.length)}${os}.environ.get("${variable}", ${source})` }
    : undefined;
}

/** With these, the database is named in a file of the client's, such as `~/.pg_service.conf`. */
const CLIENT_FILE_OPTIONS = ['service', 'read_default_file'];

function addAlias(
  { alias, fields, module, directory, isOptional }: Alias,
  facts: ConfigFileFacts,
  project: ProjectReader,
): void {
  const field = (key: string): Value => fields.get(key.toUpperCase()) ?? { source: '' };
  const [url, name, backend] = [fields.get(URL_KEY), field('name'), field('engine').literal];
  const { file = module, line = 1 } = (url ?? name).place ?? field('engine').place ?? {};
  const prefix = alias === 'default' ? '' : `${alias.toUpperCase().replace(/\W/g, '_')}_`;
  const label = `DJANGO_${prefix}DATABASE`;
  if (!isOptional && url?.variable && url.literal)
    facts.envFiles.push(defaultsFile(file, { [url.variable]: url.literal }));
  const inUrl = fileInUrl(url);
  if (inUrl || (!url && backend?.match(/sqlite|spatialite/))) {
    // A base directory that cannot be followed is taken to be the project's.
    const underBase = name.source.match(/(?:BASE|ROOT)\w*\W+["']([\w./-]+\.\w+)["']\)*$/)?.[1];
    const path = inUrl ?? name.path ?? name.literal ?? underBase;
    // Settings that nobody may use must not stop any command.
    if (!(isOptional && /^[/~]/.test(path ?? '')))
      addSqlite(path, { file, label: `${prefix}SQLITE_FILE`, directory, value: url ?? name }, facts);
    return;
  }
  if (!isOptional && !url && name.variable) facts.envFiles.push(databaseDefaults(file, name, backend, field));
  const engine = engineNamed(backend ?? '');
  const parts = ['name', 'host', 'port', 'user', 'password'].map((key) => [key, field(key)] as const);
  const options = field('options');
  const isInClientFile =
    !url && !name.variable && !name.literal && CLIENT_FILE_OPTIONS.some((key) => options.entries?.has(key));
  const computed = isInClientFile
    ? options
    : [url, ...parts.slice(0, 3).map(([, value]) => value)].find((value) => value?.isComputed);
  if (computed) {
    // What is parsed from a URL variable follows that variable.
    const isParsed = /\.(?:path|hostname|port)\b/.test(computed.source);
    if (!isParsed && !isOptional && (url || (engine && ENGINES[engine].kind === 'named')))
      facts.hardCoded.push({
        kind: 'computed-database',
        subject: label,
        detail: `${file}:${line}`,
        label,
        renamedIn: 'python',
        directory,
      });
    return;
  }
  facts.renamed.push({
    ...Object.fromEntries(parts),
    url,
    label,
    language: 'python',
    file,
    line,
    directory,
    mode: /test/.test(basename(module)) ? 'test' : 'development',
    engine,
    isOptional,
    edit: editOf(url ?? name, `${prefix}DB_NAME`, url !== undefined, project),
  });
}

/** The directory of the `manage.py` above a file, and the settings that it loads unless it is told otherwise. */
function projectAround(
  path: string,
  project: ProjectReader,
): { directory: string; usual?: string | undefined } {
  for (const directory of [...ancestorsOf(path).reverse(), '.']) {
    const file = join(directory, 'manage.py');
    const text = project.text(file);
    const name = text?.match(/DJANGO_SETTINGS_MODULE["'\]\s,=]+([\w.]+)["']/)?.[1];
    if (text !== undefined) return { directory, usual: name && moduleFile(name, file, directory, project) };
  }
  return { directory: dirname(dirname(path).replace(/\/settings$/, '')) };
}

const FOR_DEVELOPMENT = /(?:^|[/_])(?:settings|base|local|dev|development)\.py$/;

const readFolders = new WeakMap<ConfigFileFacts, Set<string>>();

/** Reads all the settings in one folder, since `--settings` and `DJANGO_SETTINGS_MODULE` may choose any of them. */
const readSettings: ConfigReader = (_text, path, facts, project) => {
  const { directory, usual } = projectAround(path, project);
  const first = basename(path) === 'manage.py' ? usual : path;
  const folder = dirname(first ?? '');
  const known = readFolders.get(facts) ?? new Set();
  if (!first || known.has(folder)) return;
  readFolders.set(facts, known.add(folder));

  const isSettings = (name: string): boolean =>
    name.endsWith('.py') &&
    (name.includes('settings') || !basename(first).includes('settings')) &&
    !FOR_ELSEWHERE.test(name);
  const others = project.names(folder).filter(isSettings).sort();
  const files = new Set([
    ...(usual && dirname(usual) === folder ? [usual] : []),
    ...others.map((name) => join(folder, name)),
  ]);
  const lookUp = facts.variablesIn(directory, 'development');
  // The journal keeps what is read from the shell.
  const variable = (name: string) => (/KEY|SECRET|TOKEN|DSN/.test(name) ? undefined : lookUp(name));
  const modules = [...files].map((file) => ({
    file,
    read: new SettingsModule(file, 'DATABASES', directory, project, variable),
  }));
  // What a base module says counts only as the modules that import it leave it.
  const bases = new Set(modules.flatMap(({ read }) => [...read.imported]));
  for (const { file: module, read } of modules.filter(({ file }) => file === usual || !bases.has(file))) {
    const isUsual = module === usual || (!isTest(module) && FOR_DEVELOPMENT.test(module));
    for (const outcome of [read.value, ...read.alternatives])
      for (const [alias, { entries: fields }] of outcome?.entries ?? []) {
        const isOptional = !isUsual || outcome !== read.value;
        if (fields) addAlias({ alias, fields, module, directory, isOptional }, facts, project);
      }
  }
};

const SETTINGS = [
  'manage.py',
  'settings.py',
  ...['base', 'dev', 'development'].map((name) => `settings/${name}.py`),
];

const LOCAL_SETTINGS = ['local_settings.py', 'settings_local.py', 'settings/local.py'];

const SERVER: Server = { port: 8000, readsPort: 'nowhere', portArguments: ['{port}'] };

export const django = {
  name: 'Django',
  language: 'python',
  script: { ...SERVER, command: /(?:python (?:-\S+ )*)?\S*(?:manage\.py|django(?:-admin)?) runserver/ },
  marker: {
    file: 'manage.py',
    server: (directory) => ({
      ...SERVER,
      start: pythonCommand(directory, ['python', 'manage.py', 'runserver']),
      isRedirected: true,
    }),
  },
  configFiles: [
    { endings: SETTINGS, read: readSettings },
    { endings: LOCAL_SETTINGS, read: readSettings, mayBeIgnored: true },
  ],
  template: { name: 'django' as const },
} satisfies Framework;
