import { type Fate, sharedFate } from '../../../journal/plan.ts';
import type { EnvFacts } from '../../env/facts.ts';
import { type DatabaseAddress, isOnThisMachine } from '../address.ts';
import type { Decided } from './choose.ts';
import { familyOf } from './from-family.ts';
import type { AddressMention } from './mentions.ts';
import { besides, valueBeside } from './redis-mentions.ts';
import { serverKey } from './reference.ts';

type Use = Decided & AddressMention;

export interface RedisLogin {
  user?: string | undefined;
  password?: string | undefined;
}

/** A Redis server of the main checkout, of which the worktree gets one of its own. */
export interface WantedRedis {
  /** Also the key of its port. */
  key: string;
  source: DatabaseAddress;
  logins: RedisLogin[];
  /** By variable, the number of its logical database. `null`: the variable stands for the whole server. */
  numbers: Record<string, number | null>;
  /** The variables whose databases start with the source's keys. */
  cloned: string[];
  /** The keys of the databases on it. */
  databases: string[];
  /** Whether the redirect moves every dial of the source's port. Not while a variable is to stay there. */
  isRedirected: boolean;
}

export interface RedisChoices {
  servers: WantedRedis[];
  /** Ports that the project would use for Redis, and on which nothing listens yet. */
  dormant: number[];
}

const isRedis = (one: Decided): one is Use => one.form === 'address' && one.address.engine === 'redis';

/** A default, or a port with no database, shows neither that the project uses Redis nor which numbers it uses. */
const isAssumed = ({ setting: { file }, isByPort }: Use): boolean =>
  isByPort === true || (file.role === 'default' && file.givenBy !== 'shell');

const isSure = (use: Use): boolean => use.stated !== undefined || !isAssumed(use);

/** Such as `REDIS_DB`, which goes wherever the variable with the port goes. */
const isNumber = ({ setting, reference }: Use): boolean => !reference.relocate && !!familyOf(setting);

function wantedRedis(key: string, uses: Use[], isRedirected: boolean): WantedRedis {
  const addresses = uses
    .filter(({ reference }) => reference.relocate)
    .map(({ address, setting }) => ({
      ...address,
      password: address.password ?? valueBeside(setting, 'PASSWORD', 'PASS'),
    }));
  const logins = addresses.map(({ user, password }) => ({
    user: user === 'default' ? undefined : user,
    password,
  }));
  return {
    key,
    source: (addresses.find(({ password }) => password) ?? addresses[0]) as DatabaseAddress,
    logins: [...new Map(logins.map((login) => [JSON.stringify(login), login])).values()],
    numbers: Object.fromEntries(
      uses.map((use) => [use.name, isAssumed(use) ? null : Number(use.address.name) || 0]),
    ),
    cloned: [...new Set(uses.filter(({ mode }) => mode === 'clone').map(({ name }) => name))],
    databases: [...new Set(uses.map((use) => use.key))],
    isRedirected,
  };
}

/**
 * Settles the fates and modes of the settings that name Redis. `movedPorts` move already, because the project
 * or its stack runs the server on them.
 */
export function chooseRedis(decided: Decided[], movedPorts: number[], facts: EnvFacts): RedisChoices {
  const { config, ownPorts, redis } = facts;
  const byServer = new Map<string, Use[]>();
  for (const use of decided.filter(isRedis)) {
    // A job that is queued in the main checkout must not run twice.
    if (use.stated !== 'clone') use.mode = 'empty';
    const key = serverKey(use.address);
    if (!byServer.get(key)?.push(use)) byServer.set(key, [use]);
  }
  const choices: RedisChoices = { servers: [], dormant: [] };
  for (const [key, all] of byServer) {
    const { port, socket } = (all[0] as Use).address;
    const isOnPort = socket === undefined && isOnThisMachine((all[0] as Use).address);
    const own = (): Use[] => all.filter(({ fate }) => fate.is === 'own');
    const settle = (uses: Use[], fate: (subject: string) => Fate): void => {
      for (const use of uses) use.fate = fate(use.name);
    };
    const agreed = (subject: string): Fate => sharedFate({ kind: 'configured', subject });
    const isAgreed = ({ fate }: Use): boolean => fate.is === 'shared' && fate.isAgreed;
    const isNumbered = redis?.numbered.includes(key) || own().some(({ service }) => service?.shared);
    if (isNumbered) {
      settle(
        own().filter(({ isByPort }) => isByPort),
        () => ({ is: 'covered' }),
      );
      continue;
    }
    if (isOnPort && (ownPorts.includes(port) || movedPorts.includes(port))) {
      settle(own(), () => ({ is: 'private' }));
      continue;
    }
    if (isOnPort && config.sharedPorts.includes(port)) settle(own(), agreed);
    // REDIS_HOST, REDIS_PORT and REDIS_DB are one address.
    const isInFamily = (use: Use): boolean => use.isByPort === true || isNumber(use);
    const isFamilyShared = all.some(
      (use) =>
        isInFamily(use) &&
        (isAgreed(use) ||
          config.ports.get(use.name) === 'shared' ||
          config.databases.get(besides(use.name, 'HOST')) === 'shared'),
    );
    if (isFamilyShared) settle(own().filter(isInFamily), agreed);
    const canMove = own().some(({ reference }) => reference.relocate);
    settle(
      own().filter((use) => !use.reference.relocate && !(canMove && isNumber(use))),
      (subject) => sharedFate({ kind: 'redis-unmoved', subject }),
    );
    if (own().length === 0) continue;
    if (own().some(isSure) || redis?.servers.includes(key) || redis?.listening.includes(port)) {
      choices.servers.push(wantedRedis(key, own(), isOnPort && !all.some(isAgreed)));
    } else {
      settle(own(), () => ({ is: 'unused' }));
      choices.dormant.push(port);
    }
  }
  return choices;
}
