import { basename, dirname, join } from 'node:path';
import type { EngineName } from '../features/databases/engines.ts';
import type { Place } from '../features/scan/facts.ts';
import { lineCounter } from '../features/scan/look/source-text.ts';
import type { Expression } from './detect/config-files.ts';
import type { Framework } from './framework.ts';
import { asVariable, type NamedDatabase, type SettingsProject } from './settings/project.ts';

/** One `key: value` of a `config` call. */
interface Option extends Place, Expression {
  written: string;
  /** From the key to the value's end. */
  text: string;
}

type Options = Map<string, Option>;

const STRING = String.raw`"(?:\\.|#\{[^{}\n]*\}|#(?!\{)|[^"#\\\n])*"`;
const COMMENT = new RegExp(`(${STRING})|#.*`, 'g');
const CALL = String.raw`\((?:${STRING}|[^()"]|\((?:${STRING}|[^()"])*\))*\)`;
const OPTION = new RegExp(
  String.raw`\b(database|url|hostname|port|socket_dir|username|password):\s*((?:${STRING}|${CALL}|\|\|\s+(?!\s)|[^,()[\]"\n])+)`,
  'g',
);
const CONFIG_CALL = /^([ \t]*)config[ (]\s*:\w+,\s*([A-Z][\w.]*),.*(?:\n(?:\1[ \t].*|[ \t]*$))*/gm;
const BY_ENVIRONMENT =
  /^([ \t]*)if (?:config_env|Mix\.env)\(\) (==|!=|in|not in) (.*) do\n([\s\S]*?)(?:^\1else\n([\s\S]*?))?^\1end/gm;
const PARTITION = '#{System.get_env("MIX_TEST_PARTITION")}';

const blank = (text: string): string => text.replace(/[^\n]/g, ' ');

/** The code that runs in one Mix environment, with blanks in place of the rest. */
function runningIn(text: string, environment: string): string {
  return text
    .replace(COMMENT, (_whole, string) => string ?? '')
    .replace(
      BY_ENVIRONMENT,
      (whole: string, _indent, operator: string, names: string, yes: string, no = '') => {
        const skipped = names.includes(`:${environment}`) === /^(?:==|in)$/.test(operator) ? no : yes;
        return whole.replace(skipped, blank);
      },
    );
}

/** Reads `"shop"`, `4000`, `System.get_env("DB", "shop")` and `System.get_env("DB") || "shop"`, also inside a conversion. */
function parse(written: string): Expression {
  const text = written
    .replace(PARTITION, '')
    .replace(/^"#\{(.*)\}"$/, '$1')
    .replace(/^String\.to_integer\((.*)\)$|\s*\|> String\.to_integer\(\)$/s, '$1');
  const [, variable, rest = text] =
    text.match(/^\(?System\.(?:get_env|fetch_env!)\("(\w+)"(?:,|\)\s*\|\||\))\s*(.*)/s) ?? [];
  const [, quoted, number] = rest.match(/^(?:"((?:[^"#\\]|#(?!\{))*)"|([\d_]+))\)*$/) ?? [];
  return { variable, literal: quoted ?? number?.replaceAll('_', '') };
}

/** The options of each configured module, where a later file beats an earlier one. */
function optionsIn(project: SettingsProject, folder: string, environment: string): Map<string, Options> {
  const modules = new Map<string, Options>();
  for (const name of ['config', environment, `${environment}.secret`, `${environment}.local`, 'runtime']) {
    const file = join(folder, `${name}.exs`);
    const code = runningIn(project.text(file), environment);
    const lineOf = lineCounter(code);
    for (const { 0: call, 2: module = '', index: start } of code.matchAll(CONFIG_CALL)) {
      const options = modules.get(module) ?? new Map();
      modules.set(module, options);
      // An endpoint's `url` and `https` have ports too.
      const body = module.endsWith('Endpoint')
        ? call.replace(/\b(?:https|url|static_url): *\[[^\]]*\]/g, blank)
        : call;
      for (const { 0: text, 1: key, 2: value = '', index } of body.matchAll(OPTION)) {
        const written = value.trim();
        const assigned =
          /^[a-z_]\w*$/.test(written) &&
          code.match(new RegExp(String.raw`^\s*${written} =\s*(.*(?:\|\|\s+.*)?)`, 'm'))?.[1];
        const line = lineOf(start + index);
        options.set(key, { file, line, written, text: text.trim(), ...parse((assigned || written).trim()) });
      }
    }
  }
  return modules;
}

function editFor(
  { text, written, literal = '', variable }: Option,
  label: string,
): { from: string; to: string } {
  if (variable) return { from: `env("${variable}"`, to: `env("${label}"` };
  // A URL may hold a password, so the edit ends before it.
  const scheme = text.match(/^url:\s*(?="\w+:)/)?.[0];
  const start = written.slice(0, written.indexOf('//') + 2);
  if (scheme) return { from: scheme + start, to: `${scheme}System.get_env("${label}") || ${start}` };
  const lookup = `System.get_env("${label}", "${literal}")`;
  return {
    from: text,
    to: text.replace(written, () => (written.includes(PARTITION) ? `"#{${lookup}}${PARTITION}"` : lookup)),
  };
}

function readRepo(
  project: SettingsProject,
  options: Options,
  directory: string,
  engine: EngineName,
  lead: string,
): void {
  const givenOr = (option: Expression | undefined): string | undefined =>
    project.given(option?.variable ?? '', directory) ?? option?.literal;
  // Postgrex takes what its options leave out from libpq's variables.
  const part = (key: string, variable: string) =>
    givenOr(options.get(key) ?? (engine === 'postgres' ? { variable } : undefined));
  const [url, name, port] = [options.get('url'), options.get('database'), options.get('port')];
  const named = givenOr(url) ? url : (name ?? url);
  if (!named) return;
  const file = named.written.match(/^Path\.expand\("([^"]+)", *(?:__DIR__|Path\.dirname)/)?.[1];
  const path = file ? join('config', file) : engine === 'sqlite' && named.literal;
  if (path) {
    if (!lead.includes('TEST')) project.sqlite(named, `${lead}_SQLITE_FILE`, directory, path);
    return;
  }
  const isUnknown = (key: string): boolean =>
    options.has(key) && !options.get(key)?.variable && options.get(key)?.literal === undefined;
  if (!givenOr(named) || isUnknown('hostname') || isUnknown('port')) {
    project.unread(named);
    return;
  }
  if (port?.variable && port.literal) project.ports(port, { [port.variable]: port.literal }, directory);
  const connection = {
    engine,
    host: givenOr(options.get('socket_dir')) ?? part('hostname', 'PGHOST'),
    port: Number(part('port', 'PGPORT')) || undefined,
    user: part('username', 'PGUSER'),
    password: part('password', 'PGPASSWORD'),
    hasFixedPort: !port?.variable,
  };
  const database: NamedDatabase = {
    ...named,
    value: named.literal ?? '',
    directory,
    toolchain: 'elixir',
    connection,
  };
  if (named.variable && project.overridable(named.variable, database)) return;
  const label = `${lead}_${named === url ? 'DATABASE_URL' : 'DB_NAME'}`;
  project.hardCoded(database, label, editFor(named, label), named.variable !== undefined);
}

function readEndpoint(project: SettingsProject, option: Option | undefined, directory: string): void {
  if (option && !option.variable && !option.literal) {
    const { file, line } = option;
    project.share('port', { kind: 'unread-setting', subject: `${file}:${line}`, place: { file, line } });
    return;
  }
  const {
    file = join(directory, 'config/dev.exs'),
    variable,
    literal = '4000',
    text = '',
    written = '',
  } = option ?? {};
  const to = text.replace(written, `String.to_integer(System.get_env("PORT", "${literal}"))`);
  project.facts.apps.push({
    name: directory === '.' ? phoenix.name : basename(directory),
    framework: phoenix.name,
    directory,
    file: join(directory, 'mix.exs'),
    start: ['mix', 'phx.server'],
    port: Number(literal),
    portVariable: variable ?? 'PORT',
    readsPort: variable ? 'environment' : 'nowhere',
    edit: option && !variable ? { file, from: text, to } : undefined,
  });
}

async function read(project: SettingsProject, files: string[]): Promise<void> {
  for (const folder of new Set(files.map(dirname).filter((path) => basename(path) === 'config'))) {
    const directory = dirname(folder);
    const packages =
      project.text(join(directory, 'mix.exs')) +
      project.text(join(directory, 'mix.lock')).replace(/, \[.*/g, '');
    const engine = /postgrex/.test(packages)
      ? 'postgres'
      : /myxql/.test(packages)
        ? 'mysql'
        : /sqlite/.test(packages)
          ? 'sqlite'
          : 'postgres';
    for (const environment of ['dev', 'test']) {
      const modules = [...optionsIn(project, folder, environment)];
      const repos = modules.filter(([module]) => /Repo/.test(module));
      for (const [index, [module, options]] of repos.entries()) {
        const own = [
          ...(directory === '.' ? [] : [basename(directory)]),
          environment,
          ...(index > 0 ? module.split('.').slice(-1) : []),
        ];
        readRepo(project, options, directory, engine, asVariable(...own));
      }
      const endpoint = modules.find(([module]) => module.endsWith('Endpoint'));
      if (endpoint && environment === 'dev') readEndpoint(project, endpoint[1].get('port'), directory);
    }
  }
}

export const phoenix: Framework = {
  name: 'Phoenix',
  settings: {
    files: /^(?:config|dev|test|runtime)\.exs$/,
    local: /^(?!(?:.*\/)?deps\/)(?:.*\/)?config\/(?:dev|test)(?:\.(?:secret|local))?\.exs$/,
    read,
  },
};
