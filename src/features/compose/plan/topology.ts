import type { Config } from '../../../config/types.ts';
import { ENGINES, engineNamed, ofAllEngines } from '../../databases/engines.ts';
import type { StackService } from '../../env/facts.ts';
import { type ComposeModel, type ComposeService, type Stack, serviceKey } from '../model.ts';

/** Whole names only: `postgrest` and the exporters mention a database without being one. */
const DATABASE_IMAGE = new RegExp(`(?:^|/)(${ofAllEngines('images').join('|')})(?:[:@]|$)`);

/** Compose reads `$$` as a plain `$`. */
export const doubled = (text: string): string => text.replaceAll('$', '$$$$');
export const undoubled = (text: string): string => text.replaceAll('$$', '$');

export const servicesOf = (model: ComposeModel): [string, ComposeService][] =>
  Object.entries(model.services ?? {});

export function hostNamesOf(name: string, service: ComposeService): string[] {
  const aliases = Object.values(service.networks ?? {}).flatMap((attachment) => attachment?.aliases ?? []);
  return [...new Set([name, service.container_name ?? [], service.hostname ?? [], aliases].flat())];
}

const engineOf = ({ image }: ComposeService) => engineNamed(image?.match(DATABASE_IMAGE)?.[1] ?? '');

/** The database service whose network this one shares, so that it has the database on `localhost`. */
export function neighbourOf(model: ComposeModel, { network_mode }: ComposeService) {
  const service = model.services?.[network_mode?.match(/^service:(.+)/)?.[1] ?? ''];
  const engine = service && engineOf(service);
  return engine && { service, port: ENGINES[engine].port };
}

/**
 * The env files name such a database as `localhost`, though it may publish no port. With one it is known as the
 * stack's, and a command outside the container reaches it too.
 */
export function publishNeighbours(model: ComposeModel): void {
  for (const [, each] of servicesOf(model)) {
    const { service, port } = neighbourOf(model, each) ?? {};
    if (service && port && !service.ports?.some(({ target }) => target === port))
      service.ports = [
        ...(service.ports ?? []),
        { host_ip: '127.0.0.1', target: port, published: String(port) },
      ];
  }
}

/** The config's shared services are those of the worktree's first project. */
export function sharedIn({ project, resolved }: Stack, firstProject: string, { compose }: Config): string[] {
  const wanted = compose && project === firstProject ? compose.shared : [];
  return wanted.filter((name) => resolved?.model.services?.[name]);
}

export function topologyOf(stack: Stack, shared: string[]): StackService[] {
  return (stack.resolved ? servicesOf(stack.resolved.model) : []).map(([name, service]) => ({
    name: serviceKey(stack, name),
    stack: stack.id,
    hosts: hostNamesOf(name, service),
    shared: shared.includes(name),
    engine: engineOf(service),
    ports: (service.ports ?? []).flatMap(({ published, target }) => {
      const first = Number.parseInt(published ?? '', 10);
      return first > 0 ? [{ published: first, target }] : [];
    }),
    environment: Object.fromEntries(
      Object.entries(service.environment ?? {}).flatMap(([key, value]) =>
        value === null ? [] : [[key, undoubled(value)]],
      ),
    ),
  }));
}

export const ownPortKey = ({ project }: Stack, published: number | string): string =>
  `${published}:${project}`;

/**
 * The services of all stacks. Stacks that publish one port take turns on it, and the app follows it to either.
 * A dev container's app is inside it, so that stack gets another port, and can run beside the others.
 */
export function topologyOfAll(stacks: Stack[], firstProject: string, config: Config): StackService[] {
  const holders = new Map<number, string>();
  return stacks.flatMap((stack) =>
    topologyOf(stack, sharedIn(stack, firstProject, config)).map((service) => ({
      ...service,
      ports: service.ports.map((port) => {
        const holder = holders.get(port.published) ?? stack.project;
        holders.set(port.published, holder);
        const isApart = stack.compose.isDevContainer && holder !== stack.project;
        return isApart ? { ...port, key: ownPortKey(stack, port.published) } : port;
      }),
    })),
  );
}
