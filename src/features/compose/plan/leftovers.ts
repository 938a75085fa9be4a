import { isWithin } from '../../../shared/paths.ts';
import type { Notice, SharedNotice } from '../../notices.ts';
import type { ComposeModel, Stack } from '../model.ts';
import { PROJECT_LABEL } from '../model.ts';
import { isPinned } from './override.ts';
import { servicesOf } from './topology.ts';

/** One stack may use, as `external`, what another makes. Gives the worktree's name of each, by the main checkout's. */
export function namesAcrossStacks(stacks: Stack[]): Map<string, string> {
  const names = stacks.flatMap(({ resolved, project, mainProjects }) => {
    if (!resolved) return [];
    const { model } = resolved;
    return [...Object.entries(model.volumes ?? {}), ...Object.entries(model.networks ?? {})]
      .filter(([, { external }]) => !external)
      .flatMap(([key, resource]) =>
        (isPinned(model, key, resource) ? [resource.name] : mainProjects.map((main) => `${main}_${key}`)).map(
          (name) => [name, `${project}_${key}`] as const,
        ),
      );
  });
  return new Map(names.toReversed());
}

/** What the stack still shares with the main checkout, because no override can separate it. */
export function sharedByStack(
  model: ComposeModel,
  shared: string[],
  root: string,
  otherStacks: Map<string, string>,
): SharedNotice[] {
  const resources = [...Object.values(model.volumes ?? {}), ...Object.values(model.networks ?? {})];
  return [
    ...shared.map((subject): SharedNotice => ({ kind: 'configured', subject })),
    ...resources
      .filter(({ external, name }) => external && !otherStacks.has(name))
      .map(({ name }): SharedNotice => ({ kind: 'external-resource', subject: name })),
    ...resources.flatMap(({ name, driver_opts }): SharedNotice[] =>
      driver_opts?.device?.includes('/') && !isWithin(root, driver_opts.device)
        ? [{ kind: 'outside-mount', subject: driver_opts.device, detail: name }]
        : [],
    ),
    ...servicesOf(model)
      .filter(([name]) => !shared.includes(name))
      .flatMap(([name, { network_mode, volumes = [] }]): SharedNotice[] => [
        ...(network_mode === 'host' ? [{ kind: 'host-network', subject: name } as const] : []),
        ...volumes.flatMap(({ type, source = '' }) =>
          type === 'bind' && !isWithin(root, source)
            ? [{ kind: 'outside-mount', subject: source, detail: name } as const]
            : [],
        ),
      ]),
  ];
}

export function mainVolumeName(model: ComposeModel, mainProject: string, key: string): string {
  const volume = model.volumes?.[key];
  return volume && (volume.external || isPinned(model, key, volume)) ? volume.name : `${mainProject}_${key}`;
}

const REBUILT = /node_modules|cache|\.next|\.venv|vendor|bundle|target|tmp|logs?$/i;

/** A volume that the mount creates gets Compose's labels, by which teardown finds it. */
const ownMount = (project: string, key: string): string =>
  `src=${project}_${key},dst=/to,volume-label=${PROJECT_LABEL}=${project},volume-label=com.docker.compose.volume=${key}`;

/** Volumes that start empty although the database's rows may refer to what the main checkout has in them. */
export function emptyVolumes(
  model: ComposeModel,
  project: string,
  mainProject: string,
  except: string[],
  client: string,
): Notice[] {
  const keys = servicesOf(model)
    .filter(([name]) => !except.includes(name))
    .flatMap(([, { volumes = [] }]) =>
      volumes.filter(({ type, target }) => type === 'volume' && !REBUILT.test(target)),
    )
    .flatMap(({ source }) => (source && !model.volumes?.[source]?.external ? source : []));
  return [...new Set(keys)].map((key) => ({
    kind: 'starts-empty',
    subject: `volume ${key}`,
    command: `${client} run --rm -v ${mainVolumeName(model, mainProject, key)}:/from:ro --mount ${ownMount(project, key)} busybox cp -a /from/. /to`,
  }));
}
