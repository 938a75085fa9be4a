import { inDirectory, startCommandOf } from '../../../frameworks/start-commands.ts';
import { isOnThisMachine } from '../../../shared/local-host.ts';
import { isPrivateName } from '../../databases/plan/choose.ts';
import { referencesInValue } from '../../databases/plan/from-url.ts';
import type { SharedNotice } from '../../notices.ts';
import { isLoneHost, portUseOf } from '../../ports/plan/port-use.ts';
import type { EnvFacts } from '../facts.ts';
import type { EnvPlan } from './env-files.ts';
import { exportedValues } from './exports.ts';
import { shellDatabases, unreadValues } from './left-alone.ts';
import type { Needs } from './needs.ts';
import { SHELL } from './overlays.ts';
import { sharedPaths } from './path-notices.ts';
import { exposedNames, type Uncarried } from './uncarried.ts';
import { findLocalEndpoints } from './urls.ts';

/** Variables that name a port on this machine which has neither moved nor a database behind it. */
function localServices(facts: EnvFacts, { settings, databases, ports }: Needs): SharedNotice[] {
  const accounted = new Set([
    ...ports.effect.wanted.map(({ key }) => Number(key)),
    ...ports.aliases.keys(),
    ...databases.named
      .filter((address) => address.name !== '' && isOnThisMachine(address))
      .map(({ port }) => port),
    ...facts.ownPorts,
  ]);
  const databaseSettings = [...databases.uses, ...databases.inStack]
    .map(({ setting }) => setting.name)
    .concat(databases.shared.map(({ subject }) => subject));
  return settings.flatMap((setting): SharedNotice[] => {
    const { name, value, file } = setting;
    if (facts.config.ports.get(name) === 'shared') return [{ kind: 'configured', subject: name }];
    if (file.mode === 'production' || file.role === 'default' || facts.config.env.has(name)) return [];
    const isKnownServer = (): boolean =>
      databaseSettings.some((other) => other.startsWith(name.replace(/HOST$/, '')));
    if (isLoneHost(setting) && !isKnownServer()) return [{ kind: 'local-service', subject: name }];
    const named = [portUseOf(setting) ?? [], findLocalEndpoints(value)].flat();
    const port = named.find((candidate) => !accounted.has(candidate.port))?.port;
    return port === undefined ? [] : [{ kind: 'local-service', subject: name, detail: String(port) }];
  });
}

function uncarriedValues(
  facts: EnvFacts,
  { databases }: Needs,
  { uncarried, project }: EnvPlan,
): SharedNotice[] {
  const [names, exposed] = [uncarried.map(({ name }) => name), exposedNames(uncarried)];
  const exports = new Map<string, Map<string, string>>();
  const isExported = ({ name, mode }: Uncarried, from: string): boolean => {
    const key = `${mode} ${from}`;
    const choice = { likelyMode: mode, mode: mode === 'test' ? mode : undefined, exposed };
    if (!exports.has(key)) exports.set(key, exportedValues(project, names, from, choice));
    return exports.get(key)?.has(name) ?? false;
  };
  return uncarried.flatMap((item): SharedNotice[] => {
    const { name, file, directory, mode } = item;
    const app = facts.apps.find((candidate) => candidate.directory === directory);
    // The shell's own values have a warning.
    if (file.path === app?.file || file.path === SHELL) return [];
    const original =
      facts.envFiles
        .find(({ path }) => path === file.path)
        ?.variables.findLast((variable) => variable.name === name)?.raw ?? '';
    if (file.isSourced && !original.includes(`\${${name}`))
      return [{ kind: 'sourced-env-file', subject: name, detail: file.path }];
    const run = `wt-env run ${mode === 'test' ? '--mode test ' : ''}-- COMMAND`;
    const from = ['.', directory].find((place) => isExported(item, place));
    const command = app && mode !== 'test' ? startCommandOf(app) : from && inDirectory(from, run);
    // `setup` runs at the root, so it would reach a database that is not exported there.
    const reachesSetup = from !== '.' && databases.uses.some(({ setting }) => setting.name === name);
    const kind = reachesSetup && !app ? 'database-in-code' : 'tracked-env-file';
    return [{ kind, subject: name, detail: file.path, command }];
  });
}

export function findShared(facts: EnvFacts, needs: Needs, env: EnvPlan): SharedNotice[] {
  const isOverridden = ({ variable, directory }: EnvFacts['fixedDatabases'][number]): boolean =>
    referencesInValue(needs.original.view(directory, 'development').value(variable ?? '') ?? '', '').some(
      ({ address, assumedName }) => address.name !== '' && !assumedName,
    );
  const unread = unreadValues(facts, needs);
  const unreadNames = new Set(unread.map(({ subject }) => subject));
  const notices: SharedNotice[] = [
    ...needs.databases.shared,
    ...facts.fixedDatabases
      .filter((fixed) => !isOverridden(fixed))
      .map(({ variable: _, directory: __, ...notice }) => notice),
    ...needs.databases.uses
      .filter(({ setting }) => {
        const edited = setting.file.handEdits.get(setting.name);
        return edited !== undefined && !isPrivateName(edited, facts.identity.slug);
      })
      .map(
        ({ setting }): SharedNotice => ({
          kind: 'edited-by-hand',
          subject: setting.name,
          detail: setting.file.path,
        }),
      ),
    ...unread,
    ...uncarriedValues(facts, needs, env),
    ...shellDatabases(facts, needs),
    ...sharedPaths(facts, needs),
    ...localServices(facts, needs).filter(({ subject }) => !unreadNames.has(subject)),
    ...facts.foreignStacks.map(
      ({ file, commands }): SharedNotice => ({ kind: 'foreign-stack', subject: file, detail: commands }),
    ),
  ];
  const seen = new Set<string>();
  return notices.filter(
    ({ kind, subject }) => !seen.has(`${kind} ${subject}`) && seen.add(`${kind} ${subject}`),
  );
}

const DATABASE_KINDS: SharedNotice['kind'][] = [
  'remote-database',
  'tunnelled-database',
  'production-database',
  'unknown-database',
  'unread-database',
  'unverified-database',
  'database-in-code',
  'sourced-env-file',
  'foreign-stack',
  'shell-database',
];

/** A database that setup commands could reach, and that nobody has said may be shared. */
export const unagreedDatabase = (shared: SharedNotice[]): string | undefined =>
  shared.find(({ kind }) => DATABASE_KINDS.includes(kind))?.subject;
