import type Docker from 'dockerode';
import { PROJECT_LABEL } from '../../shared/compose-model.ts';
import { labelled, OWN_LABEL, removeContainer, unlessGone } from './engine.ts';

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
  await Promise.all(containers.map(({ Id }) => removeContainer(docker.getContainer(Id))));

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
