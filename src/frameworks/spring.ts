import { basename, dirname, join, relative } from 'node:path';
import { isOnThisMachine } from '../features/databases/address.ts';
import { ENGINES } from '../features/databases/engines.ts';
import { isLocalHost } from '../shared/local-host.ts';
import { ancestorsOf } from '../shared/paths.ts';
import type { Framework } from './framework.ts';
import type { Entry } from './settings/entries.ts';
import { addressOf, asVariable, type NamedDatabase, type SettingsProject } from './settings/project.ts';

/** One file, or one of its parts. */
interface Document {
  /** By their keys in the form that Spring compares. */
  entries: Map<string, Entry>;
  profile: string;
  isForTests: boolean;
}

interface Module {
  directory: string;
  /** Its build file, or else one of its settings files. */
  file: string;
  /** The text of its Maven and Gradle files. */
  build: string;
  documents: Document[];
}

const PLACE = /^(?:(.*?)\/)??(?:src\/([^/]+)\/resources\/)?(?:config\/)?application(?:-([^/]+))?\.\w+$/;
const BUILD_FILES = ['pom.xml', 'build.gradle', 'build.gradle.kts'];
/** Profiles for other machines and for containers, which a developer's commands do not use. */
const ELSEWHERE = /^(?:prod|prd|stag|uat|preprod|docker|container|k8s|kube|cloud|heroku|aws|gcp|azure)/i;
const PLACEHOLDER = /\$\{([^{}:]+)(?::([^{}]*))?\}/;
const WHOLE_PLACEHOLDER = /^\$\{([^{}:]+)(?::((?:[^{}]|\{[^{}]*\})*))?\}$/;
/** A URL up to its database's name, and that name. */
const NAME_IN_URL = /^(.*?\/\/(?:[^/]*@)?([^/]*\/))(\$\{[^{}]*\}|[\w.-]+)(?=[?;]|$)/;
const DATABASE_URL = /^(?:jdbc|r2dbc|mongodb(?:\+srv)?|rediss?):/;
/** In memory, in a container that the test starts, or in a file of the checkout. */
const PRIVATE_URL = /^\w+:(?:pool:)?(?:tc:|(?:h2|hsqldb|derby|sqlite):+(?:mem|(?:file:)?\.\/))/;
const EMBEDDED_ENGINE = /h2database|hsqldb|apache\.derby|r2dbc-h2/;

const relaxed = (key: string): string => key.toLowerCase().replace(/[-_]/g, '');
/** The environment variable that beats a property. */
const variableFor = (key: string): string => asVariable(key.replaceAll('-', ''));

const byKey = (list: Entry[]): Map<string, Entry> =>
  new Map(list.map((entry) => [relaxed(entry.key), entry]));

const profileOf = (list: Entry[]): string | undefined =>
  list.find(({ key }) => /^spring\.(?:config\.activate\.onprofile|profiles)(?:\.0)?$/.test(relaxed(key)))
    ?.value;

/** The module's own files that `spring.config.import` names. They beat the file that names them. */
function importsOf(list: Entry[], directory: string): string[] {
  const imports = list.filter(({ key }) => /^spring\.config\.import\b/.test(key));
  return imports.flatMap(({ file, value }) =>
    value.split(',').flatMap((location) => {
      const [, scheme, path] =
        location.trim().match(/^(?:optional:)?(?:(classpath|file):)?([\w./-]+\.(?:properties|ya?ml))$/) ?? [];
      if (!path || path.includes('..') || (path.startsWith('/') && scheme !== 'classpath')) return [];
      const folder = scheme === 'file' ? directory : dirname(file);
      return join(scheme === 'classpath' ? folder.replace(/\/config$/, '') : folder, path);
    }),
  );
}

async function readModules(project: SettingsProject, files: string[]): Promise<Module[]> {
  const modules = new Map<string, Module>();
  for (const file of files) {
    const [, directory = '.', sourceSet = '', fileProfile] = file.match(PLACE) ?? [];
    const build = BUILD_FILES.map((name) => project.text(join(directory, name))).join('');
    // Quarkus and Micronaut have files of the same names. A build's output has copies, but no build file.
    const isSpring = /spring/i.test(build + project.text(file)) && !/quarkus|micronaut/.test(build);
    if (!isSpring || (!build && !sourceSet)) continue;
    const buildFile = BUILD_FILES.map((name) => join(directory, name)).find((path) => project.text(path));
    const module = modules.get(directory) ?? { directory, file: buildFile ?? file, build, documents: [] };
    modules.set(directory, module);
    for (const list of await project.documents(file)) {
      const profile = fileProfile ?? profileOf(list) ?? '';
      const place = { profile, isForTests: /test/i.test(sourceSet) };
      module.documents.push({ entries: byKey(list), ...place });
      for (const path of importsOf(list, directory))
        for (const imported of await project.documents(path))
          module.documents.push({
            entries: byKey(imported),
            ...place,
            profile: profileOf(imported) ?? profile,
          });
    }
  }
  return [...modules.values()];
}

/** The properties as one set of profiles gives them. */
class Properties {
  constructor(
    private readonly project: SettingsProject,
    private readonly module: Module,
    /** The strongest first. */
    private readonly documents: Document[],
  ) {}

  entry(key: string): Entry | undefined {
    return this.documents.map(({ entries }) => entries.get(relaxed(key))).find(Boolean);
  }

  value(key: string, depth = 0): string | undefined {
    const given = this.project.given(variableFor(key), this.module.directory);
    const written = this.entry(key)?.value;
    return given ?? (written && this.resolve(written, depth + 1));
  }

  /** `undefined` when a placeholder has no value. */
  resolve(text: string, depth = 0): string | undefined {
    for (let count = 0; count < 16 && depth < 4; count++) {
      const [whole, key = '', fallback] = text.match(PLACEHOLDER) ?? [];
      if (whole === undefined) return /\$\{|@[\w.-]+@/.test(text) ? undefined : text;
      const value = this.value(key, depth) ?? fallback;
      if (value === undefined) return undefined;
      text = text.replace(whole, () => value);
    }
    return undefined;
  }
}

function propertiesOf(project: SettingsProject, module: Module, first?: Document) {
  const main = module.documents.filter(({ isForTests }) => !isForTests).reverse();
  const base = main.filter(({ profile }) => profile === '');
  const plain = new Properties(project, module, base);
  const stated = plain.value('spring.profiles.active') ?? plain.value('spring.profiles.active.0');
  const profiles = (stated ?? plain.value('spring.profiles.default') ?? 'default').split(/\s*,\s*/).reverse();
  const active = profiles.flatMap((name) => main.filter(({ profile }) => profile === name));
  const isInUse = first === undefined || [...base, ...active].includes(first);
  const testBase = module.documents.filter(
    ({ isForTests, profile }) => first?.isForTests && isForTests && !profile,
  );
  const documents = [...(first ? [first] : []), ...testBase, ...(isInUse ? active : []), ...base];
  return { properties: new Properties(project, module, documents), isInUse };
}

function startOf(project: SettingsProject, directory: string): string[] {
  const isMaven = project.text(join(directory, 'pom.xml')) !== '';
  const [wrapper, program, goal] = isMaven
    ? ['mvnw', 'mvn', 'spring-boot:run']
    : ['gradlew', 'gradle', 'bootRun'];
  const home = [directory, ...ancestorsOf(directory).reverse(), '.'].find((place) =>
    project.text(join(place, wrapper)),
  );
  return [home ? `${relative(directory, home) || '.'}/${wrapper}` : program, goal];
}

function readApp(project: SettingsProject, module: Module): void {
  const { directory, build, file } = module;
  const { properties } = propertiesOf(project, module);
  const stated = properties.value('server.port');
  const serves =
    stated !== undefined || /starter-(?:web|jersey|data-rest|graphql)|gateway|-server\b|vaadin/.test(build);
  const port = Number(stated ?? 8080);
  if (
    !(port > 0) ||
    (!serves && directory !== '.') ||
    properties.value('spring.main.web-application-type') === 'none'
  )
    return;
  project.facts.apps.push({
    name: directory === '.' ? 'Spring Boot' : basename(directory),
    framework: spring.name,
    directory,
    file,
    start: startOf(project, directory),
    port,
    portIs: serves ? 'usual' : 'unknown',
    isHttps: properties.entry('server.ssl.key-store') && properties.value('server.ssl.enabled') !== 'false',
    portVariable: 'SERVER_PORT',
    readsPort: 'environment',
  });
  const management = properties.entry('management.server.port');
  const other = properties.value('management.server.port');
  if (management && Number(other) > 0)
    project.ports(management, { MANAGEMENT_SERVER_PORT: String(other) }, directory);
}

/** Spring Boot 3 moved Redis's properties under `spring.data`. Where profiles differ in the port, it is only named. */
function readRedis(project: SettingsProject, module: Module): void {
  const { properties } = propertiesOf(project, module);
  const stated = ['spring.data.redis', 'spring.redis'].filter((lead) =>
    ['host', 'port', 'url'].some((key) => properties.entry(`${lead}.${key}`)),
  );
  const usesDefault = stated.length === 0 && /starter-data-redis/.test(module.build);
  for (const lead of usesDefault ? ['spring.data.redis', 'spring.redis'] : stated) {
    const part = (key: string) => properties.value(`${lead}.${key}`);
    if (part('url') || !isLocalHost(part('host') ?? 'localhost')) continue;
    const port = part('port') ?? String(ENGINES.redis.port);
    const { file, line } = properties.entry(`${lead}.port`) ??
      properties.entry(`${lead}.host`) ?? { file: module.file, line: 1 };
    const differs = module.documents.some(({ entries, profile }) => {
      const other = entries.get(`${lead}.port`)?.value;
      return other !== undefined && !ELSEWHERE.test(profile) && properties.resolve(other) !== port;
    });
    const values = Object.entries({ port, password: part('password'), username: part('username') });
    if (differs) project.unread({ file, line });
    else
      project.ports(
        { file, line },
        Object.fromEntries(
          values.flatMap(([key, value]) => (value ? [[variableFor(`${lead}.${key}`), value]] : [])),
        ),
        module.directory,
      );
  }
}

/** One place where a property is set. */
interface Definition {
  entry: Entry;
  document: Document;
  properties: Properties;
  database: NamedDatabase;
}

/** A placeholder for the property's own variable adds nothing: that variable beats every profile anyway. */
function withoutOwnVariable(entry: Entry): Entry {
  const [, key, fallback] = entry.value.match(/^\$\{(\w+):(.*)\}$/) ?? [];
  return key === variableFor(entry.key) && fallback ? { ...entry, value: fallback } : entry;
}

function definitionsOf(project: SettingsProject, module: Module): Definition[] {
  return module.documents.flatMap((document) => {
    const { properties, isInUse } = propertiesOf(project, module, document);
    return [...document.entries].flatMap(([key, written]): Definition[] => {
      const entry = withoutOwnVariable(written);
      const isMongoName = /^spring\.(?:data\.)?mongodb\.database$/.test(key);
      if (!isMongoName && !/ur[li]$/.test(key) && !DATABASE_URL.test(entry.value)) return [];
      const value = properties.resolve(entry.value) ?? '';
      const isKnown = isMongoName || /^spring\.(?:datasource|r2dbc|flyway|liquibase)\b/.test(key);
      if (!isKnown && ![value, entry.value].some((text) => DATABASE_URL.test(text))) return [];
      const prefix = entry.key.replace(/[^.]*$/, '');
      // Flyway, Liquibase and Hikari take the main login when they have none of their own.
      const beside = (...names: string[]): string | undefined =>
        [prefix, ...(key.includes('mongo') || key.includes('redis') ? [] : ['spring.datasource.'])]
          .flatMap((lead) => names.map((name) => properties.value(lead + name)))
          .find(Boolean);
      const server = isMongoName && {
        engine: 'mongodb' as const,
        host: beside('host'),
        port: Number(beside('port')) || undefined,
        ...addressOf({ value: beside('uri') ?? '', connection: {} }),
        hasFixedPort: true,
      };
      const connection = {
        user: beside('username', 'user'),
        password: beside('password'),
        ...server,
        isOptional: !isInUse,
      };
      // Maven and Gradle build every module in one process, with one environment.
      const database = { ...entry, value, directory: '.', toolchain: 'jvm' as const, connection };
      return [{ entry, document, properties, database }];
    });
  });
}

/** Deals with a URL that a placeholder supplies, whole or in its name. Gives false for any other. */
function readPlaceholder(
  project: SettingsProject,
  { entry, document, properties, database }: Definition,
): boolean {
  const [, lead, , name] = entry.value.match(NAME_IN_URL) ?? [];
  const isWhole = WHOLE_PLACEHOLDER.test(entry.value);
  const [, key, fallback = ''] = (isWhole ? entry.value : (name ?? '')).match(WHOLE_PLACEHOLDER) ?? [];
  if (key === undefined) return false;
  // It follows another property, which has a definition of its own.
  if (properties.entry(key)) return isWhole;
  const value = properties.resolve(fallback) ?? '';
  if (PRIVATE_URL.test(value)) return true;
  const server = isWhole
    ? undefined
    : addressOf({ ...database, value: `${properties.resolve(lead ?? '')}x` });
  if (!isWhole && !server) return false;
  const connection = { ...database.connection, ...server, hasFixedPort: true };
  const named = { ...database, value, connection };
  if (!project.overridable(variableFor(key), named)) {
    const label = asVariable(document.profile || (document.isForTests ? 'test' : 'other'), key);
    project.hardCoded(named, label, { from: `\${${key}:`, to: `\${${label}:` }, true);
  }
  return true;
}

/** An edit never shows a password, so a URL that may hold one gets a placeholder for its name alone. */
function hardCode(
  project: SettingsProject,
  { entry, document, database }: Definition,
  labels: Map<string, string>,
): void {
  const [, , server = '', name] = entry.value.match(NAME_IN_URL) ?? [];
  const line = project.text(entry.file).split('\n')[entry.line - 1] ?? '';
  const isWhole = !/[@$]|password/i.test(entry.value) && line.includes(entry.value);
  const stem = asVariable(addressOf(database)?.name ?? '', isWhole ? 'DB_URL' : 'DB_NAME');
  const isTaken = (label: string): boolean => (labels.get(label) ?? entry.value) !== entry.value;
  const label =
    [stem, asVariable(document.profile, stem)].find((one) => !isTaken(one)) ?? `${stem}_${labels.size}`;
  labels.set(label, entry.value);
  const end = line.indexOf(entry.value) + entry.value.length;
  const from = isWhole ? line.slice(0, end).trimStart() : server + name;
  const tail = isWhole ? entry.value : (name ?? '');
  const to = `${from.slice(0, -tail.length)}\${${label}:${tail}}`;
  project.hardCoded(database, label, line.includes(from) && tail ? { from, to } : undefined);
}

/** Whether some run of the module leaves the property unset, and so gets an embedded database. */
function fallsBackToEmbedded({ build, documents }: Module, key: string): boolean {
  const bases = (tests: boolean) =>
    documents.filter(({ isForTests, profile }) => isForTests === tests && !profile);
  const lacks = (some: Document[]): boolean => !some.some(({ entries }) => entries.has(key));
  return (
    /^spring\.(?:datasource|r2dbc)\./.test(key) &&
    EMBEDDED_ENGINE.test(build) &&
    (lacks(bases(false)) || (bases(true).length > 0 && lacks(bases(true))))
  );
}

/**
 * An environment variable beats every profile and the tests' own files. So a property's variable is exported only
 * when all of those agree on its value. Otherwise each URL needs a placeholder of its own.
 */
function readDatabases(project: SettingsProject, modules: Module[]): void {
  const all = modules.flatMap((module) => definitionsOf(project, module));
  const labels = new Map<string, string>();
  for (const key of new Set(all.map(({ entry }) => relaxed(entry.key)))) {
    const everywhere = all.filter(({ entry }) => relaxed(entry.key) === key);
    const definitions = everywhere.filter(
      ({ document, database }) => !ELSEWHERE.test(document.profile) || !database.connection.isOptional,
    );
    const variable = variableFor(everywhere[0]?.entry.key ?? '');
    const isGiven = project.given(variable, '.') !== undefined;
    const literals = definitions.filter((definition) => isGiven || !readPlaceholder(project, definition));
    const agree =
      literals.length === definitions.length &&
      new Set(literals.map(({ database }) => database.value)).size === 1 &&
      !modules.some((module) => fallsBackToEmbedded(module, key));
    const isOptional = literals.every(({ database }) => database.connection.isOptional);
    for (const definition of literals) {
      const { database } = definition;
      const file = database.value.match(/^jdbc:sqlite:(?:file:)?([^:?]+)/)?.[1];
      const home = definition.entry.file.match(PLACE)?.[1] ?? '.';
      const address = addressOf(database);
      if (file) project.sqlite(database, 'SQLITE_FILE', home, file);
      else if (PRIVATE_URL.test(database.value)) project.cover(database);
      else if (database.value === '' && !isGiven) project.unread(database);
      else if (agree || isGiven)
        project.overridable(variable, { ...database, connection: { ...database.connection, isOptional } });
      else if (address && !isOnThisMachine(address)) project.hardCoded(database, variable);
      else hardCode(project, definition, labels);
    }
    if (agree || isGiven) for (const { entry } of everywhere) project.cover(entry);
  }
}

export const spring: Framework = {
  name: 'Spring Boot',
  settings: {
    files: /^application(?:-.+)?\.(?:properties|ya?ml)$/,
    local:
      /(?:^|\/)src\/(?:main|test)\/resources\/(?:config\/)?application(?:-(?:local|dev|test|secret)\w*)?\.(?:properties|ya?ml)$/,
    async read(project: SettingsProject, files: string[]): Promise<void> {
      const modules = await readModules(project, files);
      for (const module of modules) {
        readApp(project, module);
        readRedis(project, module);
      }
      readDatabases(project, modules);
    },
  },
};
