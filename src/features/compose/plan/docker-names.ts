import type { Round } from '../../feature.ts';
import { namesAcrossStacks } from './leftovers.ts';
import { servicesOf, sharedIn } from './topology.ts';

/** The worktree's names for what its stacks make, by the main checkout's. */
export interface DockerNames {
  containers: Record<string, string>;
  /** Volumes and networks. */
  resources: Record<string, string>;
}

export function dockerNamesOf({ facts: { compose }, config }: Round): DockerNames {
  const containers = compose.stacks.flatMap((stack) =>
    (stack.resolved ? servicesOf(stack.resolved.model) : [])
      .filter(([service]) => !sharedIn(stack, compose.project, config).includes(service))
      .flatMap(([service, { container_name }]) =>
        (container_name ? [container_name] : stack.mainProjects.map((main) => `${main}-${service}-1`)).map(
          (name) => [name, `${stack.project}-${service}-1`],
        ),
      ),
  );
  return {
    containers: Object.fromEntries(containers.toReversed()),
    resources: Object.fromEntries(namesAcrossStacks(compose.stacks)),
  };
}

const OF_ONE_CONTAINER = /^(?:exec|attach|logs|port|top)$/;
const OF_CONTAINERS = /^(?:start|stop|restart|kill|rm|pause|unpause|wait|inspect|cp|update)$/;
/** The options of `exec` and `logs` that take a value. */
const TAKES_VALUE = /^(?:-[a-z]*[euwn]|--(?:env|env-file|user|workdir|detach-keys|tail|since|until))$/;
const MOUNT_SOURCE = /(?<=(?:^|,)(?:source|src)=)[^,]+/;

/** A script's `docker exec shop-db …` means the worktree's container. `args` begin with the subcommand. */
export function withOwnDockerNames(args: string[], { containers, resources }: DockerNames): string[] {
  const own = (names: Record<string, string>, word: string): string =>
    word.replace(/^[^:]+/, (name) => (Object.hasOwn(names, name) ? (names[name] ?? name) : name));
  const start = args[0] === 'container' ? 2 : 1;
  const subcommand = args[start - 1] ?? '';
  const each = (change: (word: string, before: string) => string): string[] =>
    args.map((word, index) => (index < start ? word : change(word, args[index - 1] ?? '')));
  if (OF_ONE_CONTAINER.test(subcommand)) {
    const at = args.findIndex(
      (word, index) => index >= start && !word.startsWith('-') && !TAKES_VALUE.test(args[index - 1] ?? ''),
    );
    return args.map((word, index) => (index === at ? own(containers, word) : word));
  }
  if (OF_CONTAINERS.test(subcommand))
    return each((word) => (subcommand === 'cp' && !word.includes(':') ? word : own(containers, word)));
  if (/^(?:volume|network)$/.test(subcommand) && /^(?:rm|remove|inspect)$/.test(args[1] ?? ''))
    return each((word) => own(resources, word));
  if (!/^(?:run|create)$/.test(subcommand)) return args;
  const ownValue = (option: string, value: string): string => {
    // A volume that is only read is left, so that the main checkout's can be copied.
    if (/:ro$|(?:^|,)(?:ro|readonly)(?:=true|=1)?(?:,|$)/.test(value)) return value;
    if (option === '--volumes-from') return own(containers, value);
    if (option === '--mount') return value.replace(MOUNT_SOURCE, (name) => own(resources, name));
    if (!/^(?:-[dit]*v|--volume|--net|--network)$/.test(option)) return value;
    return own(resources, value).replace(/(?<=^container:).+/, (name) => own(containers, name));
  };
  return each((word, before) => {
    const [, option, value = ''] = word.match(/^(--[\w-]+)=(.*)/s) ?? [];
    return option ? `${option}=${ownValue(option, value)}` : ownValue(before, word);
  });
}
