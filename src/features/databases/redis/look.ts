import { basename, dirname, join } from 'node:path';
import { defaultsFile } from '../../../frameworks/detect/config-files.ts';
import { isLocalHost } from '../../../shared/local-host.ts';
import { orNothing } from '../../../shared/or-nothing.ts';
import { readText } from '../../../system/files.ts';
import { listListeners } from '../../../system/listeners.ts';
import type { EnvFacts } from '../../env/facts.ts';
import { planNeeds } from '../../env/plan/needs.ts';
import { findUrls } from '../../env/plan/urls.ts';
import { EnvProject } from '../../env/plan/view.ts';
import type { EnvFile } from '../../env/types.ts';
import type { Round } from '../../feature.ts';
import type { LocalAddress } from '../../scan/facts.ts';
import { ENGINES } from '../engines.ts';
import { clientIn, followsTable, languageOf } from '../plan/redis-clients.ts';
import { serverKey } from '../plan/reference.ts';

export interface RedisFacts {
  /** The ports on which something listens. Only looked up if that decides whether there is a server. */
  listening: number[];
  /** The sources of which the worktree has a server already. */
  servers: string[];
  /** Those on which it has a numbered database, which it keeps until `down`. */
  numbered: string[];
  /** The manifests with a client that only the redirect can move. */
  unconfigurable: string[];
}

const DEFAULT_PORT = String(ENGINES.redis.port);
const NAMES_REDIS = /redis|valkey|keydb|\b6379\b/i;
const REDIS_URL = /^["']?(?:rediss?|valkeys?)(?:\+\w+)?:\/\//;

/** A literal URL, with the login that the scan does not keep. */
function urlAt(root: string, { file, line, host, port, database }: LocalAddress): string | undefined {
  const text = readText(join(root, file))?.split('\n')[line - 1] ?? '';
  const url = findUrls(text).find(
    ({ scheme, hosts }) => /^(?:redis|valkey)/.test(scheme) && hosts.startsWith(host),
  );
  const login = url?.userInfo && !/[${]/.test(url.userInfo) ? `${url.userInfo}@` : '';
  return url && `${url.scheme}://${login}${host}:${port}${/^\/\d/.test(url.path) ? `/${database}` : ''}`;
}

/** Adds the servers that the code takes by default to the facts, as defaults of the variables that move them. */
export async function lookAtRedis(facts: EnvFacts, round: Round): Promise<EnvFacts> {
  const { worktree, listings, journal } = round;
  const project = new EnvProject(facts.envFiles, facts.inherited);
  const variables = facts.envFiles
    .filter(({ mode }) => mode !== 'production')
    .flatMap((file) => file.variables);
  const given = new Set(variables.map(({ name }) => name));
  const defaults: EnvFile[] = [];
  const textOf = (path: string): string => orNothing(() => readText(join(worktree.root, path))) ?? '';
  const assume = (path: string, variable: string, value: string, directory = '.'): void => {
    if (given.has(variable)) return;
    given.add(variable);
    // Compose would put our value in place of the default that it has for its containers.
    const isComposes = listings.projectFiles.composeFiles.some((file) =>
      textOf(file).includes(`\${${variable}`),
    );
    const name = isComposes ? `WT_${variable}` : variable;
    const carrier = facts.envFiles.find(
      (file) => file.role === 'ignored' && file.path === join(directory, '.env'),
    );
    defaults.push({
      ...defaultsFile(path, { [name]: value }, directory),
      carrier: carrier?.path,
      isOnlyExported: true,
    });
  };

  const literals = round.facts.scan.addresses.filter(({ database }) => /^\d+$/.test(database ?? ''));
  // A variable that overrides a literal comes first, and the tests' literals come last.
  for (const address of literals.toSorted((a, b) => Number(!a.variable) - Number(!b.variable))) {
    const { file, port, variable } = address;
    const isNamed = [...variables, ...defaults.flatMap((one) => one.variables)].some(
      ({ raw }) => raw.includes(`:${port}`) || raw === String(port),
    );
    const url =
      (variable || (facts.config.redirect && followsTable(address) && !isNamed)) &&
      urlAt(worktree.root, address);
    if (url) assume(file, variable ?? (given.has('REDIS_URL') ? `WT_REDIS_${port}_URL` : 'REDIS_URL'), url);
  }

  const languages = literals.flatMap((address) => languageOf(address) ?? []);
  const unconfigurable: string[] = [];
  for (const path of listings.projectFiles.manifests) {
    const client = clientIn(basename(path), textOf(path));
    if (!client) continue;
    if (client.language) languages.push(client.language);
    const directory = dirname(path);
    const view = project.view(directory, 'development');
    const isOfRedis = (name: string): boolean =>
      /^(?:\w+_)?(?:REDIS|VALKEY)_(?:HOST|PORT|ADDR\w*)$/.test(name);
    const family = view.names().filter(isOfRedis);
    for (const host of family.filter((name) => name.endsWith('HOST') && isLocalHost(view.value(name) ?? '')))
      assume(path, host.replace(/HOST$/, 'PORT'), DEFAULT_PORT, directory);
    if (client.reads === 'REDIS_PORT') {
      if (!given.has('REDIS_URL')) assume(path, client.reads, DEFAULT_PORT, directory);
    } else if (family.length === 0 && (client.reads || !variables.some(({ raw }) => REDIS_URL.test(raw)))) {
      if (!client.reads && !variables.some(({ name }) => name === 'REDIS_URL')) unconfigurable.push(path);
      // With no number, it leaves alone the one that the code may give.
      assume(path, 'REDIS_URL', `redis://localhost:${DEFAULT_PORT}`);
    }
  }

  const redis: RedisFacts = {
    listening: [],
    servers: journal.effectsOf('redis-server').map(({ source }) => serverKey(source)),
    numbered: journal.effectsOf('database').map(({ source }) => serverKey(source)),
    unconfigurable,
  };
  const found = {
    ...facts,
    envFiles: [...facts.envFiles, ...defaults],
    languages: [...(facts.languages ?? []), ...languages],
    redis,
  };
  const mayUseRedis =
    defaults.length > 0 || variables.some(({ name, raw }) => NAMES_REDIS.test(`${name} ${raw}`));
  // Listing the sockets takes as long as starting a server, so it is done only where it decides something.
  if (mayUseRedis && planNeeds(found, []).databases.redis.dormant.length > 0)
    redis.listening = (await listListeners([])).map(({ port }) => port);
  return found;
}
