import { rmSync } from 'node:fs';
import type Docker from 'dockerode';
import { listIfPresent, readText, writeAtomic } from '../files.ts';
import { statePath, withPrivateParent } from '../state.ts';
import type { Endpoint } from './endpoint.ts';
import { labelled, OWN_LABEL, PROJECT_LABEL, reachEngine, unlessGone } from './engine.ts';

export async function removeNetwork(docker: Docker, id: string): Promise<void> {
  const network = docker.getNetwork(id);
  // A stopped container of the main checkout would fail to start on a network that is gone.
  const name = (await unlessGone(network.inspect()))?.Name;
  if (name === undefined) return;
  const containers = await docker.listContainers({ all: true });
  for (const { Id } of containers.filter(
    ({ NetworkSettings }) => name in (NetworkSettings?.Networks ?? {}),
  )) {
    await unlessGone(network.disconnect({ Container: Id, Force: true }));
  }
  await unlessGone(network.remove());
}

/** Goes by labels alone, so it needs no Compose file and cannot reach what another project made. */
export async function removeProject(docker: Docker, project: string): Promise<void> {
  const ours = async <T>(list: (options: ReturnType<typeof labelled>) => Promise<T[]>): Promise<T[]> =>
    (
      await Promise.all([PROJECT_LABEL, OWN_LABEL].map((label) => list(labelled(`${label}=${project}`))))
    ).flat();
  const containers = await ours((options) => docker.listContainers({ all: true, ...options }));
  await Promise.all(
    containers.map(({ Id }) => unlessGone(docker.getContainer(Id).remove({ force: true, v: true }))),
  );

  const networks = await ours((options) => docker.listNetworks(options));
  const volumes = await ours(async (options) => (await docker.listVolumes(options)).Volumes ?? []);
  // An image's labels pass to whatever is built on it, so its name must be ours too, or be gone.
  const images = (await docker.listImages()).flatMap(({ Id, RepoTags, Labels }) => {
    const tags = (RepoTags ?? []).filter((tag) => tag !== '<none>:<none>');
    return tags.length === 0 && Labels?.[PROJECT_LABEL] === project
      ? [Id]
      : tags.filter((tag) => tag.startsWith(`${project}-`));
  });
  await Promise.all([
    ...networks.map(({ Id }) => removeNetwork(docker, Id)),
    ...volumes.map(({ Name }) => unlessGone(docker.getVolume(Name).remove())),
  ]);
  for (const image of images) await unlessGone(docker.getImage(image).remove());
}

const unsweptFile = (project: string): string => statePath('unswept', project);

/** For an engine that never answered us, but may have run in between: `gc` looks when it can. */
export function rememberUnswept(project: string, endpoint: Endpoint): void {
  writeAtomic(withPrivateParent(unsweptFile(project)), JSON.stringify(endpoint), 0o600);
}

export async function sweepUnswept(): Promise<void> {
  for (const project of listIfPresent(statePath('unswept')).filter((name) => !name.includes('.'))) {
    const docker = await reachEngine(JSON.parse(readText(unsweptFile(project)) ?? ''));
    if (!docker) continue;
    await removeProject(docker, project);
    rmSync(unsweptFile(project), { force: true });
  }
}
