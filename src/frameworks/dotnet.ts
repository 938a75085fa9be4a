import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { ENGINES, engineNamed } from '../features/databases/engines.ts';
import { findLocalEndpoints } from '../features/env/plan/urls.ts';
import type { Framework } from './framework.ts';
import { type AddedJson, addedJsonFiles } from './settings/added-json.ts';
import type { Entry } from './settings/entries.ts';
import { addressOf, asVariable, type NamedDatabase, type SettingsProject } from './settings/project.ts';

const PROJECT_FILE = /\.(?:cs|fs|vb)proj$/;
/** Only SQL Server's strings have an instance, a port after a comma, or these keywords. */
const SQL_SERVER = /Server=[^;]*[\\,]|Trusted_Connection|MultipleActiveResultSets|TrustServerCertificate=/i;
const TEST_ENVIRONMENTS = ['Test', 'Tests', 'Testing', 'IntegrationTest', 'IntegrationTests'];

/** A `:` in a key nests it as an object does, and letter case does not count. */
const keyOf = ({ key }: Entry): string => key.replaceAll(':', '.').toLowerCase();
const variableFor = ({ key }: Entry): string => key.replace(/[.:]/g, '__');

/** Later files beat earlier ones. */
async function merged(project: SettingsProject, files: string[]): Promise<Map<string, Entry>> {
  const entries = new Map<string, Entry>();
  for (const entry of (await Promise.all(files.map((file) => project.documents(file)))).flat(2)) {
    entries.set(keyOf(entry), entry);
    if (/connectionstring|^urls$|^kestrel\./.test(keyOf(entry))) project.cover(entry);
  }
  return entries;
}

/** The profile that `dotnet run` takes: the first that runs the project itself. */
async function launchProfile(project: SettingsProject, directory: string): Promise<Entry[]> {
  const entries = (await project.documents(join(directory, 'Properties/launchSettings.json'))).flat();
  const first = entries.find(
    ({ key, value }) => /^profiles\..*\.commandName$/.test(key) && value === 'Project',
  );
  const lead = first?.key.slice(0, -'commandName'.length);
  return entries.flatMap((entry) =>
    lead && entry.key.startsWith(lead) ? { ...entry, key: entry.key.slice(lead.length) } : [],
  );
}

function readApp(
  project: SettingsProject,
  file: string,
  settings: Map<string, Entry>,
  profile: Entry[],
): void {
  const directory = dirname(file);
  const endpoints = [...settings.values()].filter((entry) =>
    /^kestrel\.endpoints\.[^.]+\.url$/.test(keyOf(entry)),
  );
  const urls =
    settings.get('urls') ?? profile.find(({ key }) => /^applicationUrl$|\.ASPNETCORE_URLS$/.test(key));
  if (!/Sdk\.(?:Web|BlazorWebAssembly)/.test(project.text(file)) && !urls) return;
  // `Urls` beats the ASPNETCORE_URLS that a launch profile sets, and Kestrel's endpoints beat both.
  const usual = { key: 'Urls', value: 'http://localhost:5000', file, line: 1 };
  const sources = endpoints.length > 0 ? endpoints : [{ ...usual, ...urls, key: 'Urls' }];
  const values = sources.map(
    (entry) => [variableFor(entry), entry.value.replace(/\/\/[*+]:/g, '//0.0.0.0:')] as const,
  );
  const bound = values
    .flatMap(([, value]) => value.split(';'))
    .flatMap((url) =>
      findLocalEndpoints(url).map(({ port }) => ({ port, isHttps: url.trim().startsWith('https') })),
    );
  const main = bound.find(({ isHttps }) => !isHttps) ?? bound[0];
  if (!main || !sources[0]) return;
  const others = bound
    .filter(({ port }) => port !== main.port)
    .map(
      ({ port, isHttps }, index) =>
        [`${isHttps ? 'HTTPS' : 'HTTP'}_PORT${index || ''}`, String(port)] as const,
    );
  project.ports(sources[0], Object.fromEntries([...values, ...others]), directory);
  const name = basename(file).replace(PROJECT_FILE, '');
  const server = { ...main, portVariable: 'PORT', readsPort: 'environment' as const };
  project.facts.apps.push({
    name,
    framework: dotnet.name,
    directory,
    file,
    start: ['dotnet', 'run'],
    ...server,
  });
}

/** `dotnet user-secrets` keeps one file for all checkouts, and it beats appsettings.json. */
function userSecrets(projectText: string): string[] {
  const id = projectText.match(/<UserSecretsId>\s*([\w.-]+)\s*</)?.[1];
  return id ? [join(homedir(), '.microsoft/usersecrets', id, 'secrets.json')] : [];
}

async function read(project: SettingsProject, files: string[]): Promise<void> {
  const projects = files.filter((file) => PROJECT_FILE.test(file));
  // A connection string does not name its engine, but the solution's packages do.
  const clients = projects.flatMap(
    (file) => project.text(file).match(/Npgsql|MySql|SqlServer|SqlClient/gi) ?? [],
  );
  const engines = new Set(clients.map((name) => engineNamed(name)));
  const engine = engines.size === 1 ? [...engines][0] : undefined;

  const overridable: { variable: string; database: NamedDatabase; mode: 'base' | 'test' }[] = [];
  const addedJson = addedJsonFiles(project);
  /** For each file that beats the variables, the edit that ends that. */
  const edits = new Map<string, AddedJson['edit']>();
  const readDatabases = (entries: Entry[], directory: string, mode: 'base' | 'test'): void => {
    for (const entry of entries.filter(({ value }) => value !== '')) {
      const database = { ...entry, directory, toolchain: 'dotnet' as const, connection: { engine } };
      const isUrl = entry.value.includes('://');
      const sqlite = entry.value.match(
        /^(?:Data ?Source|Filename)\s*=\s*([^;:]+\.(?:db3?|sqlite3?))\s*(?:;|$)/i,
      )?.[1];
      const address =
        isUrl || (entry.value.includes('=') && !SQL_SERVER.test(entry.value))
          ? addressOf(database)
          : undefined;
      const variable = variableFor(entry);
      if (sqlite) {
        if (mode === 'base') project.sqlite(entry, asVariable(entry.key), directory, sqlite);
      } else if (
        (/redis/.test(keyOf(entry)) || /:6379\b/.test(entry.value)) &&
        /^(?:localhost|127\.0\.0\.1)(?::\d+)?(?:,|$)/.test(entry.value)
      ) {
        const value = entry.value.replace(/^[^:,]+(?=,|$)/, `$&:${ENGINES.redis.port}`);
        if (edits.has(entry.file)) project.unread(entry);
        else if (mode === 'base') project.ports(entry, { [variable.toUpperCase()]: value }, directory);
      } else if (address && edits.has(entry.file))
        project.hardCoded(database, variable, edits.get(entry.file));
      else if (address && /^\w+$/.test(variable)) overridable.push({ variable, database, mode });
      else if (address) project.hardCoded(database, asVariable(variable));
      else if (/connectionstring/.test(keyOf(entry)) && !/:memory:|mode=memory/i.test(entry.value))
        project.unread(entry);
    }
  };

  for (const file of projects) {
    const directory = dirname(file);
    const settingsFor = (...environments: string[]): string[] =>
      ['', ...environments.map((name) => `.${name}`)].map((name) =>
        join(directory, `appsettings${name}.json`),
      );
    if (/Microsoft\.NET\.Test\.Sdk|IsTestProject>true|xunit|nunit|MSTest/i.test(project.text(file))) {
      const settings = await merged(project, settingsFor('Development', ...TEST_ENVIRONMENTS));
      readDatabases([...settings.values()], '.', 'test');
      continue;
    }
    const profile = await launchProfile(project, directory);
    const environment =
      profile.find(({ key }) => /\.(?:ASPNETCORE|DOTNET)_ENVIRONMENT$/.test(key))?.value ?? 'Development';
    const added = addedJson
      .filter((one) => (one.directory ?? directory) === directory)
      .map((one) => ({ ...one, path: join(directory, one.name.replace(/\{.*\}/, environment)) }));
    for (const { path, edit } of added) if (edit) edits.set(path, edit);
    const settings = await merged(project, [
      ...settingsFor(environment),
      ...userSecrets(project.text(file)),
      ...added.flatMap((one) => (one.directory ? one.path : [])),
    ]);
    // What a launch profile sets beats the real environment, so only an edit helps.
    for (const entry of profile.filter(({ key }) => /^environmentVariables\./.test(key))) {
      const name = entry.key.slice('environmentVariables.'.length);
      const database = { ...entry, directory, toolchain: 'dotnet' as const, connection: { engine } };
      if (!/=|:\/\//.test(entry.value) || !addressOf(database)) continue;
      const advice = `move ${name} from the launch profile to appsettings.${environment}.json`;
      project.hardCoded({ ...database, advice }, asVariable(name));
    }
    readApp(project, file, settings, profile);
    readDatabases([...settings.values()], directory, 'base');
    readDatabases(
      [...(await merged(project, settingsFor(...TEST_ENVIRONMENTS).slice(1))).values()],
      directory,
      'test',
    );
  }

  // Tests start the app from a directory of their own, so a value on which the projects agree is exported everywhere.
  for (const { variable, database, mode } of overridable) {
    const differs = overridable.some(
      (other) =>
        other.variable === variable && other.mode === mode && other.database.value !== database.value,
    );
    const directory = differs ? database.directory : '.';
    if (!project.overridable(variable, { ...database, directory }, mode))
      project.hardCoded(database, variable, undefined, true);
  }
}

export const dotnet: Framework = {
  name: '.NET',
  settings: {
    files: PROJECT_FILE,
    local:
      /^(?!(?:.*\/)?(?:bin|obj|publish)\/).*(?:\bappsettings(?:\.(?:Development|Local|Test\w*))?|Properties\/launchSettings)\.json$/,
    read,
  },
};
