import { isOnThisMachine } from '../shared/local-host.ts';
import type { SharedNotice } from '../shared/notices.ts';
import { isPrivateName } from './databases/choose.ts';
import { referencesInValue } from './databases/from-url.ts';
import { type DatabaseReference, databaseKey } from './databases/reference.ts';
import { isLoneHost, portUseOf } from './env/port-use.ts';
import { findLocalEndpoints } from './env/urls.ts';
import type { EnvPlan } from './env-files.ts';
import type { Facts } from './facts.ts';
import type { Needs } from './needs.ts';
import { startCommandOf } from './start-commands.ts';

/** Variables that name a port on this machine which has neither moved nor a database behind it. */
function localServices(facts: Facts, { settings, databases, ports }: Needs): SharedNotice[] {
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

function uncarriedValues(facts: Facts, { uncarried }: EnvPlan): SharedNotice[] {
  return uncarried.flatMap(({ name, file, directory, mode }): SharedNotice[] => {
    const app = facts.apps.find((candidate) => candidate.directory === directory);
    if (file.path === app?.file) return [];
    const isForTests = mode === 'test' && file.mode === 'test';
    const command = isForTests
      ? 'wt-env run --mode test -- COMMAND'
      : app
        ? startCommandOf(app)
        : 'wt-env run -- COMMAND';
    return [{ kind: 'tracked-env-file', subject: name, detail: file.path, command }];
  });
}

/** A database that no env file names may be another project's, so it is reported rather than cloned. */
function shellDatabases(
  { inherited, clues, identity }: Facts,
  { settings, databases }: Needs,
): SharedNotice[] {
  const known = new Set(databases.named.map(databaseKey));
  const isUnknown = ({ address }: DatabaseReference): boolean =>
    !known.has(databaseKey(address)) && !isPrivateName(address.name, identity.slug);
  return Object.entries(inherited)
    .filter(
      ([name, value = '']) =>
        value.includes('://') &&
        !settings.some((setting) => setting.name === name) &&
        referencesInValue(value, clues.user).some(isUnknown),
    )
    .map(([subject]) => ({ kind: 'shell-database', subject }));
}

export function findShared(facts: Facts, needs: Needs, env: EnvPlan): SharedNotice[] {
  const isOverridden = ({ variable, directory }: Facts['fixedDatabases'][number]): boolean =>
    referencesInValue(needs.original.view(directory, 'development').value(variable ?? '') ?? '', '').some(
      ({ address, assumedName }) => address.name !== '' && !assumedName,
    );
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
    ...uncarriedValues(facts, env),
    ...shellDatabases(facts, needs),
    ...localServices(facts, needs),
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
  'database-in-code',
  'foreign-stack',
  'shell-database',
];

/** A database that setup commands could reach, and that nobody has said may be shared. */
export const unagreedDatabase = (shared: SharedNotice[]): string | undefined =>
  shared.find(({ kind }) => DATABASE_KINDS.includes(kind))?.subject;
