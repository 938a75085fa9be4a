import { rmSync } from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import type Docker from 'dockerode';
import type { ComposeCommand } from '../shared/compose-model.ts';
import { WtEnvError } from '../shared/errors.ts';
import type { Login } from '../system/docker/copy-data.ts';
import { currentEndpoint } from '../system/docker/endpoint.ts';
import { containerOf, OWN_LABEL, requireEngine, unlessGone } from '../system/docker/engine.ts';
import { containedPath, isInside, lstatIfPresent } from '../system/files.ts';
import { refuseUndeletable } from './compose-project.ts';
import { runCompose } from './compose-start.ts';
import type { BaseEffect, EffectContext, EffectKind } from './effect.ts';

/** Fills an isolated database service, once, with the data of the main checkout's. */
export interface ComposeDataEffect extends BaseEffect {
  kind: 'compose-data';
  command: ComposeCommand;
  mainProject: string;
  service: string;
  engine: 'postgres' | 'mysql' | 'mongodb';
  login: Login;
  /** Where the service keeps data: a volume's name or a directory's path, in each checkout. */
  stores: { target: string; main: string; own: string }[];
  variables: string[];
}

/** `kept`: the worktree had started the service by itself, and its data stays. */
type Outcome = 'filled' | 'kept' | 'nothing-to-copy';

async function existing(
  docker: Docker,
  stores: ComposeDataEffect['stores'],
  side: 'main' | 'own',
): Promise<ComposeDataEffect['stores']> {
  const found = await Promise.all(
    stores.map(({ [side]: name }) =>
      isAbsolute(name) ? lstatIfPresent(name) : unlessGone(docker.getVolume(name).inspect()),
    ),
  );
  return stores.filter((_store, index) => found[index]);
}

function removeDirectories({ stores }: ComposeDataEffect, root: string): void {
  const directories = stores
    .filter(({ own }) => isAbsolute(own) && own !== root && isInside(root, own))
    .map(({ own }) => containedPath(root, relative(root, own)));
  refuseUndeletable(directories);
  for (const directory of directories) rmSync(directory, { recursive: true, force: true });
}

const readerName = ({ command, service }: ComposeDataEffect): string =>
  `${command.project}-${service}-wt-env-reader`;

async function discard(docker: Docker, effect: ComposeDataEffect, root: string): Promise<void> {
  const own = await containerOf(docker, effect.command.project, effect.service);
  for (const id of [own?.Id ?? [], readerName(effect)].flat())
    await unlessGone(docker.getContainer(id).remove({ force: true, v: true }));
  for (const { own: name } of effect.stores)
    if (!isAbsolute(name)) await unlessGone(docker.getVolume(name).remove());
  removeDirectories(effect, root);
}

async function fill(
  docker: Docker,
  effect: ComposeDataEffect,
  context: EffectContext,
  main: Docker.ContainerInfo | undefined,
): Promise<void> {
  const { command, service, engine, login, stores, mainProject } = effect;
  const { copyAtRest, copyLive, waitUntilReady } = await import('../system/docker/copy-data.ts');
  const { DATABASE_SCRIPTS } = await import('../system/docker/database-scripts.ts');
  await runCompose(command, ['up', '--no-start', '--no-deps', service], context);
  const to = docker.getContainer((await containerOf(docker, command.project, service))?.Id ?? '');
  const copy = {
    to,
    scripts: DATABASE_SCRIPTS[engine],
    login,
    owner: `${context.id}/compose`,
    signal: context.signal,
  };
  if (main?.State === 'running') {
    await to.start();
    return copyLive({ ...copy, from: docker.getContainer(main.Id) });
  }
  // With no container left, one that is never started gives access to the main checkout's volumes.
  const { Image, Mounts } = await to.inspect();
  const available = await existing(docker, stores, 'main');
  const Binds = available.map((store) => `${store.main}:${store.target}:ro`);
  const from = main
    ? docker.getContainer(main.Id)
    : await docker.createContainer({
        name: readerName(effect),
        Image,
        Cmd: ['none'],
        Labels: { [OWN_LABEL]: command.project },
        HostConfig: { Binds, NetworkMode: 'none' },
      });
  const anonymous = main
    ? Mounts.filter(({ Type, RW }) => Type === 'volume' && RW).map(({ Destination }) => Destination)
    : [];
  await copyAtRest(from, to, [...new Set([...available.map(({ target }) => target), ...anonymous])]);
  if (!main) await from.remove({ v: true });
  if ((await containerOf(docker, mainProject, service))?.State === 'running') {
    throw new WtEnvError(`The main checkout's ${service} started while its files were being copied.`, {
      hint: 'Run: wt-env up',
    });
  }
  await to.start();
  await waitUntilReady(copy);
}

/** With `afresh`, data that the worktree's service already has is replaced. */
export async function fillService(
  effect: ComposeDataEffect,
  context: EffectContext,
  { afresh }: { afresh: boolean },
): Promise<Outcome> {
  const { command, mainProject, service, stores } = effect;
  const docker = await requireEngine(await currentEndpoint());
  // This volume exists while a fill is under way, and so tells half-copied data from the user's own.
  const marker = docker.getVolume(`${command.project}_${service}_wt-env-filling`);
  if (await unlessGone(marker.inspect())) await discard(docker, effect, context.root);
  const hasOwn =
    (await containerOf(docker, command.project, service)) ||
    (await existing(docker, stores, 'own')).length > 0;
  if (hasOwn && !afresh) return 'kept';
  const main = await containerOf(docker, mainProject, service);
  if (!main && (await existing(docker, stores, 'main')).length === 0) return 'nothing-to-copy';

  await docker.createVolume({ Name: marker.name, Labels: { [OWN_LABEL]: command.project } });
  try {
    if (hasOwn) await discard(docker, effect, context.root);
    await fill(docker, effect, context, main);
  } catch (error) {
    await discard(docker, effect, context.root);
    await marker.remove();
    throw error;
  }
  await marker.remove();
  return 'filled';
}

export const composeData: EffectKind<ComposeDataEffect, Outcome> = {
  livesIn: 'worktree',
  apply: (effect, context, earlier) => earlier?.result ?? fillService(effect, context, { afresh: false }),
  inspect: () => true,
  /** Volumes go with the project. A directory that we filled is ours to remove, once its container is gone. */
  async revert({ effect, result }, { root }) {
    if (result !== 'filled' || !effect.stores.some(({ own }) => isAbsolute(own))) return;
    await discard(await requireEngine(await currentEndpoint()), effect, root);
  },
};
