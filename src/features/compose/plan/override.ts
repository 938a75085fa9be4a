import type { PortMoves } from '../../env/plan/rewrite.ts';
import type { ComposeModel, ComposeMount, ComposeResource, ComposeService } from '../model.ts';
import type { ContainerValues } from './container-values.ts';
import { type Addressing, LINK_NETWORK } from './networks.ts';
import { servicesOf } from './topology.ts';
import { RESET, replacing, type Tree } from './yaml.ts';

export interface OverrideInput {
  model: ComposeModel;
  project: string;
  shared: string[];
  ports: PortMoves;
  /** The main checkout's ports that move inside the container too. */
  bothSides: number[];
  addressing: Addressing;
  values: ContainerValues;
  /** The worktree's name for each volume and network that one of its stacks makes, by the main checkout's. */
  otherStacks: Map<string, string>;
  mountsFor(service: ComposeService): ComposeMount[] | undefined;
  /** What keeps Traefik's routes apart, by service. */
  routes: Map<string, { service: Tree; configs?: Tree }>;
}

export const linkNetworkName = (project: string): string => `${project}_${LINK_NETWORK}`;

/** Whether a volume or network has a fixed `name`. The model names them all, so it shows by not being the default. */
export const isPinned = (model: ComposeModel, key: string, { name, external }: ComposeResource): boolean =>
  !external && name !== `${model.name}_${key}`;

export const pinsVolume = (model: ComposeModel): boolean =>
  Object.entries(model.volumes ?? {}).some(([key, volume]) => isPinned(model, key, volume));

function movedPorts(
  { ports = [], deploy, scale }: ComposeService,
  { ports: moves, bothSides }: OverrideInput,
): unknown {
  if (!ports.some(({ published }) => published)) return undefined;
  const hasReplicas = (deploy?.replicas ?? scale ?? 1) > 1;
  return replacing(
    ports.map((port) => {
      // Replicas cannot share one port, so Docker picks theirs.
      if (hasReplicas && port.published?.includes('-')) return { ...port, published: undefined };
      const moved = moves[Number.parseInt(port.published ?? '', 10)];
      const target = bothSides.includes(port.target) ? moved : undefined;
      return { ...port, target: target ?? port.target, published: moved?.toString() ?? port.published };
    }),
  );
}

/** A tag that one service builds may be the image of others. */
function imageFor(service: ComposeService, { model, project, shared }: OverrideInput): string | undefined {
  const untagged = (image: string | undefined): string | undefined => image?.replace(/:latest$/, '');
  const builds = ([name, other]: [string, ComposeService]): boolean =>
    other.build !== undefined &&
    !shared.includes(name) &&
    [other.image, ...(other.build.tags ?? [])].map(untagged).includes(untagged(service.image));
  // The Dev Containers tools name an image after the worktree's path, and then look for it.
  if (service.image?.startsWith('vsc-')) return undefined;
  const builder = service.image && servicesOf(model).find(builds)?.[0];
  return builder ? `${project}-${builder.toLowerCase()}` : undefined;
}

/** What referred to a container by its fixed name now refers to its service. */
function references(
  service: ComposeService,
  { model, shared }: OverrideInput,
  values: ContainerValues,
): Tree {
  const serviceNamed = (container: string): string | undefined => {
    const bearers = servicesOf(model).filter(
      ([name, other]) => other.container_name === container && !shared.includes(name),
    );
    // Services of different profiles may have the same container name.
    const inProfile = bearers.find(([, { profiles }]) =>
      profiles?.some((name) => service.profiles?.includes(name)),
    );
    return (inProfile ?? bearers[0])?.[0];
  };
  const namespace = (mode: string | undefined): string | undefined => {
    const owner = mode?.startsWith('container:') && serviceNamed(mode.slice('container:'.length));
    return owner ? `service:${owner}` : undefined;
  };
  const changed = (list: string[] = [], change: (list: string[]) => string[]): unknown =>
    change(list).join() === list.join() ? undefined : replacing(change(list));
  const targetOf = (link: string): string => link.split(':')[0] ?? '';
  const relinked = (service.external_links ?? []).flatMap((link) => {
    const owner = serviceNamed(targetOf(link));
    return owner ? `${owner}:${link.split(':').at(-1)}` : [];
  });
  const dependencies = Object.entries(service.depends_on ?? {});
  return {
    network_mode: namespace(service.network_mode),
    pid: namespace(service.pid),
    ipc: namespace(service.ipc),
    volumes_from: changed(service.volumes_from, (list) =>
      list.map((from) => from.replace(/^container:([^:]+)/, (whole, name) => serviceNamed(name) ?? whole)),
    ),
    external_links: changed(service.external_links, (list) =>
      list.filter((link) => !serviceNamed(targetOf(link))),
    ),
    links: changed(service.links, (list) => [
      ...list.filter((link) => !shared.includes(targetOf(link))),
      ...relinked,
    ]),
    extra_hosts: changed(service.extra_hosts, (list) => list.map((host) => values.followAddresses(host))),
    depends_on: dependencies.some(([name]) => shared.includes(name))
      ? replacing(Object.fromEntries(dependencies.filter(([name]) => !shared.includes(name))))
      : undefined,
  };
}

function attachments(
  service: ComposeService,
  { model, shared, addressing }: OverrideInput,
  isShared: boolean,
): unknown {
  const before = service.networks;
  if (before === undefined) return undefined;
  const after = Object.entries(before).map(([key, attachment]) => {
    // On a network that the main checkout's containers share, a second container with that alias would get their traffic.
    const oldName = model.networks?.[key]?.external ? [] : [service.container_name ?? []].flat();
    const moved = {
      ...attachment,
      aliases:
        oldName.length > 0 ? [...new Set([...(attachment?.aliases ?? []), ...oldName])] : attachment?.aliases,
      ipv4_address: addressing.moved.get(attachment?.ipv4_address ?? '') ?? attachment?.ipv4_address,
      ipv6_address: addressing.moved.get(attachment?.ipv6_address ?? '') ?? attachment?.ipv6_address,
    };
    return [key, JSON.stringify(moved) === '{}' ? attachment : moved];
  });
  const all = Object.fromEntries(shared.length > 0 && !isShared ? [...after, [LINK_NETWORK, null]] : after);
  return JSON.stringify(all) === JSON.stringify(before) ? undefined : replacing(all);
}

function serviceOverride(name: string, service: ComposeService, input: OverrideInput): Tree {
  const isShared = input.shared.includes(name);
  const identity = {
    container_name: service.container_name && RESET,
    networks: attachments(service, input, isShared),
  };
  // A profile that is never on keeps a shared service from starting. If started by name, it collides with nothing.
  if (isShared) return { ...identity, profiles: replacing([LINK_NETWORK]), ports: service.ports && RESET };
  const values = service.network_mode === 'host' ? { build: {} } : input.values.overrideFor(name, service);
  return {
    ...identity,
    image: imageFor(service, input),
    ports: movedPorts(service, input),
    volumes: input.mountsFor(service),
    ...references(service, input, input.values),
    ...values,
    ...input.routes.get(name)?.service,
    build: { ...values.build, tags: service.build?.tags && RESET },
  };
}

export function overrideTree(input: OverrideInput): Tree {
  const { model, project, shared, addressing } = input;
  const mapOf = <T>(
    resources: Record<string, T> | undefined,
    change: (key: string, resource: T) => Tree,
  ): Tree =>
    Object.fromEntries(
      Object.entries(resources ?? {}).map(([key, resource]) => [key, change(key, resource)]),
    );
  const renamed = (key: string, resource: ComposeResource): Tree => ({
    name: isPinned(model, key, resource)
      ? `${project}_${key}`
      : resource.external && input.otherStacks.get(resource.name),
  });
  return {
    name: project,
    services: mapOf(model.services, (name, service) => serviceOverride(name, service, input)),
    volumes: mapOf(model.volumes, renamed),
    configs: Object.assign({}, ...[...input.routes.values()].map(({ configs }) => configs)),
    networks: {
      ...mapOf(model.networks, (key, network) => ({
        ...renamed(key, network),
        ipam: addressing.pools.has(key) ? replacing({ config: addressing.pools.get(key) }) : undefined,
        driver_opts:
          network.driver_opts?.['com.docker.network.bridge.name'] &&
          replacing({ ...network.driver_opts, 'com.docker.network.bridge.name': undefined }),
      })),
      [LINK_NETWORK]: shared.length > 0 ? { name: linkNetworkName(project), external: true } : undefined,
    },
  };
}
