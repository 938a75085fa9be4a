import { relative } from 'node:path';
import { isOnThisMachine } from '../../../shared/local-host.ts';
import type { Detailed } from '../../../shared/notices.ts';
import { isWithin } from '../../../shared/paths.ts';
import type { EnvFacts, StackService } from '../../env/facts.ts';
import type { Setting } from '../../env/plan/view.ts';
import type { SharedNotice } from '../../notices.ts';
import type { DatabaseAddress } from '../address.ts';
import { type DatabaseReference, databaseKey } from './reference.ts';
import { referencesOf } from './references.ts';

export interface DatabaseUse {
  setting: Setting;
  reference: DatabaseReference;
  key: string;
}

export interface WantedDatabase {
  key: string;
  source: DatabaseAddress;
  mode: 'clone' | 'empty';
  variables: string[];
  /** The shared service that holds it, when that publishes no port through which to clone it. */
  unpublishedBy: string | undefined;
}

export interface DatabaseChoices {
  wanted: WantedDatabase[];
  /** The places that get a private name. */
  uses: DatabaseUse[];
  /** Databases that an isolated Compose service holds. They keep their names. */
  inStack: {
    service: string;
    address: DatabaseAddress;
    setting: Setting;
    variable: string;
    mode: 'clone' | 'empty';
  }[];
  /** Every address that the files name, whatever becomes of it. */
  named: DatabaseAddress[];
  shared: SharedNotice[];
  /** Settings whose values must stay exactly as they are. */
  untouched: Set<Setting>;
}

// LIVE_RELOAD_PORT is not for production.
const PRODUCTION_VARIABLE =
  /(?:^|_)(?:PROD|PRODUCTION|STAGING|LIVE_(?:DB|DATABASE)|(?:DB|DATABASE)\w*_LIVE)(?:_|$)/;

export const isForProduction = ({ name, file }: Setting): boolean =>
  file.mode === 'production' || PRODUCTION_VARIABLE.test(name);

/** A long name keeps only the random end of the slug. */
export const isPrivateName = (name: string, slug: string): boolean => name.includes(slug.slice(-7));

function serviceOf(
  { address, assumedHost, hasFixedPort }: DatabaseReference,
  services: StackService[],
  nativePorts: number[],
): StackService | undefined {
  if (address.engine === 'sqlite' || address.socket !== undefined) return undefined;
  if (!isOnThisMachine(address)) return services.find(({ hosts }) => hosts.includes(address.host));
  // An app that cannot be told of a moved port dials the main checkout's server, so its copy must be in that.
  if (nativePorts.includes(address.port) || (hasFixedPort && !assumedHost)) return undefined;
  const publisher = services.find(({ ports }) => ports.some(({ published }) => published === address.port));
  return publisher ?? (assumedHost ? services.find(({ engine }) => engine === address.engine) : undefined);
}

/** The address as this machine reaches it, which a container's own view of it is not. */
function reachable(address: DatabaseAddress, service: StackService | undefined): DatabaseAddress {
  const publishes = (side: 'published' | 'target') =>
    service?.ports.find((port) => port[side] === address.port);
  if (isOnThisMachine(address) && (!service || publishes('published'))) {
    return /docker\.internal$|\.localhost$|^0\.0\.0\.0$/.test(address.host)
      ? { ...address, host: 'localhost' }
      : address;
  }
  const port = publishes('target')?.published;
  return port === undefined ? address : { ...address, host: 'localhost', port };
}

function reasonToShare(
  setting: Setting,
  address: DatabaseAddress,
  facts: EnvFacts,
): SharedNotice | undefined {
  const because = (kind: Extract<SharedNotice, Detailed>['kind'], detail = '') => ({
    kind,
    subject: setting.name,
    detail,
  });
  if (isForProduction(setting)) return because('production-database', setting.file.path);
  if (!isOnThisMachine(address)) return because('remote-database', address.host);
  // A copy would lie beside the original, and no path that a branch brings may lead a write there.
  const isOutside = address.engine === 'sqlite' && !isWithin(facts.context.source, address.name);
  if (isOutside && setting.file.role !== 'ignored') return because('database-in-code', setting.file.path);
  if (address.socket?.includes('/cloudsql')) return because('tunnelled-database', 'a Cloud SQL proxy');
  const isOnPort = address.socket === undefined && address.engine !== 'sqlite';
  if (isOnPort && facts.tunnels.has(address.port))
    return because('tunnelled-database', facts.tunnels.get(address.port));
  const refused = isOnPort ? facts.unverified?.(address.port) : undefined;
  if (refused) return because('unverified-database', refused);
  const stack = facts.foreignStacks.find(({ ports }) => ports.includes(address.port));
  return stack && because('foreign-stack', stack.file);
}

/** A SQLite file that is tracked or already there is the worktree's own; one behind a link is not. */
function sqliteStanding(file: string, facts: EnvFacts): 'own' | 'linked' | 'missing' {
  if (!isWithin(facts.context.source, file)) return 'missing';
  const path = relative(facts.context.source, file);
  if (facts.config.symlink.some((directory) => isWithin(directory, path))) return 'linked';
  const privatePath = `${facts.context.root}/${path}`;
  return facts.context.isFile(privatePath) && !facts.ownDatabases.includes(privatePath) ? 'own' : 'missing';
}

export function chooseDatabases(
  settings: Setting[],
  services: StackService[],
  nativePorts: number[],
  facts: EnvFacts,
): DatabaseChoices {
  const choices: DatabaseChoices = {
    wanted: [],
    uses: [],
    inStack: [],
    named: [],
    shared: [],
    untouched: new Set(),
  };
  const share = (setting: Setting, reason: SharedNotice): void => {
    choices.shared.push(reason);
    choices.untouched.add(setting);
  };
  // A server's URL, to which another value adds the database's name, names no database itself.
  const prefixes = new Set(
    settings.flatMap(({ pieces }) => {
      const [first, next] = pieces.filter(({ text }) => text !== '');
      return first?.reference && /^\/?\w/.test(next?.text ?? '') ? first.reference : [];
    }),
  );
  const found = settings
    .filter(({ name, file }) => file.role !== 'alias' && !facts.config.env.has(name))
    .filter(({ name, value }) => !(/^[\w+:]+\/\/[^/]*\/?$/.test(value) && prefixes.has(name)))
    .flatMap((setting) => {
      const references = referencesOf(setting, facts.context);
      const isInContainer = setting.file.role === 'container';
      if (references === 'unknown' && !isInContainer)
        share(setting, { kind: 'unknown-database', subject: setting.name, detail: setting.value });
      return references === 'unknown'
        ? []
        : references.flatMap((reference) => {
            const service = serviceOf(reference, services, nativePorts);
            // A container's localhost and its paths are its own.
            if (
              isInContainer &&
              isOnThisMachine(reference.address) &&
              !reference.address.host.endsWith('.internal')
            )
              return [];
            const address = reachable(reference.address, service);
            return {
              setting,
              reference,
              service,
              address,
              key: databaseKey(address),
              stated: facts.config.databases.get(setting.name),
            };
          });
    });
  // A setting speaks for every variable that names the same database, unless that has its own.
  const statedFor = new Map(found.flatMap(({ key, stated }) => (stated ? [[key, stated] as const] : [])));
  const wanted = new Map<string, WantedDatabase>();

  for (const { setting, reference, service, address, key, ...own } of found) {
    const stated = own.stated ?? (isForProduction(setting) ? undefined : statedFor.get(key));
    const mode = stated === 'empty' ? 'empty' : 'clone';
    const isJudged =
      (stated === undefined && !service) ||
      (isForProduction(setting) && (!own.stated || setting.file.mode === 'production'));
    const reason = isJudged ? reasonToShare(setting, address, facts) : undefined;
    const standing = address.engine === 'sqlite' ? sqliteStanding(address.name, facts) : 'missing';
    choices.named.push(address);
    if (
      service &&
      !service.shared &&
      !isForProduction(setting) &&
      (stated !== 'shared' || !isOnThisMachine(reference.address))
    ) {
      choices.inStack.push({ service: service.name, address, setting, variable: setting.name, mode });
    } else if (stated === 'shared' || standing === 'linked')
      share(setting, { kind: 'configured', subject: setting.name });
    else if (reason) share(setting, reason);
    else if (address.name !== '' && standing !== 'own' && !isPrivateName(address.name, facts.identity.slug)) {
      const database = wanted.get(key) ?? {
        key,
        source: address,
        mode,
        variables: [],
        unpublishedBy: isOnThisMachine(address) ? undefined : service?.name,
      };
      if (address.password && !database.source.password) database.source = address;
      if (!database.variables.includes(setting.name)) database.variables.push(setting.name);
      wanted.set(key, database);
      choices.uses.push({ setting, reference, key });
    }
  }
  return { ...choices, wanted: [...wanted.values()] };
}
