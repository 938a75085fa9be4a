import { isOnThisMachine } from '../../features/databases/address.ts';
import type { Entry } from '../settings/entries.ts';
import { addressOf, asVariable, type NamedDatabase, type SettingsProject } from '../settings/project.ts';
import {
  type Document,
  ELSEWHERE,
  type Module,
  PLACE,
  type Properties,
  propertiesOf,
  relaxed,
  variableFor,
} from './modules.ts';

const WHOLE_PLACEHOLDER = /^\$\{([^{}:]+)(?::((?:[^{}]|\{[^{}]*\})*))?\}$/;
/** A URL up to its database's name, and that name. */
const NAME_IN_URL = /^(.*?\/\/(?:[^/]*@)?([^/]*\/))(\$\{[^{}]*\}|[\w.-]+)(?=[?;]|$)/;
const DATABASE_URL = /^(?:jdbc|r2dbc|mongodb(?:\+srv)?|rediss?):/;
/** In memory, in a container that the test starts, or in a file of the checkout. */
const PRIVATE_URL = /^\w+:(?:pool:)?(?:tc:|(?:h2|hsqldb|derby|sqlite):+(?:mem|(?:file:)?\.\/))/;
const EMBEDDED_ENGINE = /h2database|hsqldb|apache\.derby|r2dbc-h2/;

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
export function readDatabases(project: SettingsProject, modules: Module[]): void {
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
