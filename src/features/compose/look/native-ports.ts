import { lookup } from 'node:dns/promises';
import type { Journal } from '../../../journal/journal.ts';
import { reachDocker } from '../../../system/docker/client.ts';
import { type Listener, listListeners } from '../../../system/listeners.ts';
import { listProcesses } from '../../../system/processes/table.ts';
import { ofAllEngines } from '../../databases/engines.ts';
import type { EnvFacts, StackService } from '../../env/facts.ts';
import { planNeeds } from '../../env/plan/needs.ts';
import type { ComposeFacts } from '../look.ts';
import { PROJECT_LABEL } from '../model.ts';

const isWildcard = (address: string): boolean => ['', '0.0.0.0', '::'].includes(address);

/** Of one port's listeners, the one that a connection reaches: the system prefers an exact address to a wildcard. */
async function reachedBy(host: string, listeners: Listener[]): Promise<Listener | undefined> {
  const resolved = await lookup(host.replace(/^\[|\]$/g, '') || 'localhost', { all: true }).catch(() => []);
  const serving = resolved.flatMap(({ address, family }) => [
    address,
    ...(family === 4 ? ['0.0.0.0'] : []),
    '::',
  ]);
  return serving.flatMap((wanted) => listeners.filter(({ address }) => address === wanted))[0];
}

/** `published` are the addresses at which Compose's containers publish the port. */
async function isNative(host: string, listeners: Listener[], published: string[]): Promise<boolean> {
  const isPublished = ({ address }: Listener): boolean =>
    published.some((other) => other === address || (isWildcard(other) && isWildcard(address)));
  const reached = await reachedBy(host, listeners);
  if (!reached || isPublished(reached)) return false;
  if (published.length === 0 || listeners.some(isPublished)) return true;
  // A virtual machine such as Lima's may forward a container's port to another address.
  const holder = (await listListeners(await listProcesses())).find(
    ({ address, port }) => address === reached.address && port === reached.port,
  )?.process;
  return holder === undefined || ofAllEngines('processNames').some((name) => holder.name.includes(name));
}

const portsOf = (services: StackService[]): number[] =>
  services.flatMap(({ shared, ports }) => (shared ? [] : ports.map(({ published }) => published)));

async function checkPorts(ports: number[], facts: EnvFacts, services: StackService[]): Promise<number[]> {
  // A database's image may have any name, so a variable that points at the port counts too.
  const addresses = planNeeds(facts, services).databases.inStack.map(({ address }) => address);
  const ofDatabases = [
    ...portsOf(services.filter(({ engine }) => engine)),
    ...addresses.map(({ port }) => port),
  ];
  const wanted = ports.filter((port) => ofDatabases.includes(port));
  const listeners = (wanted.length > 0 ? await listListeners([]) : []).filter(({ port }) =>
    wanted.includes(port),
  );
  if (listeners.length === 0) return [];
  const docker = await reachDocker();
  const bindings = ((await docker?.listContainers()) ?? []).flatMap(({ Labels, Ports }) =>
    Labels[PROJECT_LABEL] ? (Ports ?? []) : [],
  );
  const verdicts = await Promise.all(
    wanted.map((port) =>
      isNative(
        addresses.find((address) => address.port === port)?.host ?? 'localhost',
        listeners.filter((listener) => listener.port === port),
        bindings.filter(({ PublicPort }) => PublicPort === port).map(({ IP = '' }) => IP),
      ),
    ),
  );
  return wanted.filter((_port, index) => verdicts[index]);
}

/**
 * Ports that a database service would publish, but on which the app reaches a server of the developer's own.
 * Their data is there, and not in the stack. Each port is checked once, and the result noted.
 */
export async function findNativePorts(
  journal: Journal,
  facts: EnvFacts,
  services: StackService[],
): Promise<Pick<ComposeFacts, 'nativePorts' | 'nativeVerdicts'>> {
  const ports = portsOf(services);
  const noted = journal.note('nativePorts');
  const cloned = [...journal.effectsOf('database'), ...journal.effectsOf('redis-server')].map(
    ({ source }) => source.port,
  );
  // An older worktree has a stack but no such note. There, the ports that have a clone are the native ones.
  const open = !noted && journal.note('compose') ? [] : ports.filter((port) => noted?.[port] === undefined);
  const found = open.length > 0 ? await checkPorts(open, facts, services) : [];
  const nativePorts = ports.filter((port) => noted?.[port] || cloned.includes(port) || found.includes(port));
  const verdicts = Object.fromEntries(open.map((port) => [port, nativePorts.includes(port)]));
  return { nativePorts, nativeVerdicts: open.length > 0 ? { ...noted, ...verdicts } : undefined };
}
