import { lookup } from 'node:dns/promises';
import type Docker from 'dockerode';
import type { Journal } from '../../../journal/journal.ts';
import { reachDocker, unlessGone } from '../../../system/docker/client.ts';
import { type Listener, listListeners } from '../../../system/listeners.ts';
import { listProcesses } from '../../../system/processes/table.ts';
import type { DatabaseAddress } from '../../databases/address.ts';
import { ofAllEngines } from '../../databases/engines.ts';
import type { EnvFacts, StackService } from '../../env/facts.ts';
import { planNeeds } from '../../env/plan/needs.ts';
import { DIRECTORY_LABEL } from '../docker/containers.ts';
import type { ComposeFacts } from '../look.ts';
import { PROJECT_LABEL, type Stack } from '../model.ts';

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

/** Whether a container from `docker run`, now stopped, was made for this database on this port. */
async function hasStoppedServer(
  docker: Docker,
  containers: Docker.ContainerInfo[],
  { port, name }: DatabaseAddress,
) {
  const stopped = containers.filter(({ State, Labels }) => State !== 'running' && !Labels[DIRECTORY_LABEL]);
  const details = await Promise.all(stopped.map(({ Id }) => unlessGone(docker.getContainer(Id).inspect())));
  return details.some(
    (container) =>
      Object.values<{ HostPort: string }[] | null>(container?.HostConfig.PortBindings ?? {}).some(
        (bindings) => bindings?.some(({ HostPort }) => Number(HostPort) === port),
      ) &&
      container?.Config.Env?.some((variable) => variable.match(/^\w+_(?:DB|DATABASE)=(.*)/)?.[1] === name),
  );
}

async function checkPorts(
  ports: number[],
  facts: EnvFacts,
  services: StackService[],
  stacks: Stack[],
): Promise<number[]> {
  // A database's image may have any name, so a variable that points at the port counts too.
  const addresses = planNeeds(facts, services).databases.inStack.map(({ address }) => address);
  const ofDatabases = [
    ...portsOf(services.filter(({ engine }) => engine)),
    ...addresses.map(({ port }) => port),
  ];
  const wanted = ports.filter((port) => ofDatabases.includes(port));
  if (wanted.length === 0) return [];
  const [listeners, docker] = await Promise.all([listListeners([]), reachDocker()]);
  const containers = (await docker?.listContainers({ all: true })) ?? [];
  // Another repository's stack is a server like any other. An image passes the project's label on, but not the directory's.
  const mainProjects = stacks.flatMap((stack) => stack.mainProjects);
  const ofMain = containers.filter(
    ({ Labels }) => Labels[DIRECTORY_LABEL] && mainProjects.includes(Labels[PROJECT_LABEL] ?? ''),
  );
  const bindings = ofMain.flatMap(({ Ports }) => Ports ?? []);
  const verdicts = await Promise.all(
    wanted.map((port) => {
      const address = addresses.find((other) => other.port === port);
      const listening = listeners.filter((listener) => listener.port === port);
      if (listening.length === 0)
        return docker && address && ofMain.length === 0 && hasStoppedServer(docker, containers, address);
      const published = bindings.filter(({ PublicPort }) => PublicPort === port).map(({ IP = '' }) => IP);
      return isNative(address?.host ?? 'localhost', listening, published);
    }),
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
  stacks: Stack[],
): Promise<Pick<ComposeFacts, 'nativePorts' | 'nativeVerdicts'>> {
  const ports = portsOf(services);
  const noted = journal.note('nativePorts');
  const cloned = [...journal.effectsOf('database'), ...journal.effectsOf('redis-server')].map(
    ({ source }) => source.port,
  );
  // An older worktree has a stack but no such note. There, the ports that have a clone are the native ones.
  const open = !noted && journal.note('compose') ? [] : ports.filter((port) => noted?.[port] === undefined);
  const found = open.length > 0 ? await checkPorts(open, facts, services, stacks) : [];
  const nativePorts = ports.filter((port) => noted?.[port] || cloned.includes(port) || found.includes(port));
  const verdicts = Object.fromEntries(open.map((port) => [port, nativePorts.includes(port)]));
  return { nativePorts, nativeVerdicts: open.length > 0 ? { ...noted, ...verdicts } : undefined };
}
