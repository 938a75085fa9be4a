import type Docker from 'dockerode';
import { shellQuote } from '../../../shared/shell-quote.ts';
import { isAnonymous, removeContainer, unlessGone } from '../../../system/docker/client.ts';
import { clientProgram } from '../../../system/docker/endpoint.ts';
import type { Notice } from '../../notices.ts';
import { isProjectOf, PROJECT_LABEL } from '../model.ts';
import { labelled, OWN_LABEL } from './containers.ts';

async function containersOn(docker: Docker, network: string): Promise<Docker.ContainerInfo[]> {
  const containers = await docker.listContainers({ all: true });
  return containers.filter(({ NetworkSettings }) => network in (NetworkSettings?.Networks ?? {}));
}

export async function removeNetwork(docker: Docker, id: string): Promise<void> {
  const network = docker.getNetwork(id);
  // A stopped container of the main checkout would fail to start on a network that is gone.
  const name = (await unlessGone(network.inspect()))?.Name;
  if (name === undefined) return;
  for (const { Id } of await containersOn(docker, name))
    await unlessGone(network.disconnect({ Container: Id, Force: true }));
  await unlessGone(network.remove());
}

/** The last is the Supabase CLI's. */
const LABELS = [PROJECT_LABEL, OWN_LABEL, 'com.supabase.cli.project'];
/** Podman puts a registry before the name of an image that was built here. */
const LOCAL_REGISTRY = /^(?:localhost|docker\.io\/library)\//;

/** `docker commit` passes a container's labels on to the image. No build makes that image again. */
const CONTAINER_LABEL = 'com.docker.compose.container-number';

/** The project, and those that calls through wt-env have named after it. */
async function familyOf(docker: Docker, project: string): Promise<Set<string>> {
  const options = labelled(PROJECT_LABEL);
  const found = await Promise.all([
    docker.listContainers({ all: true, ...options }),
    docker.listNetworks(options),
    docker.listVolumes(options).then(({ Volumes }) => Volumes ?? []),
  ]);
  const names = found.flat().flatMap(({ Labels }) => Labels?.[PROJECT_LABEL] ?? []);
  return new Set([...names.filter((name) => isProjectOf({ project }, name)), project]);
}

/**
 * Goes by labels and by the projects' random names, so it needs no Compose file. Reports what it had to keep:
 * what may be somebody else's, and what another project's container uses. Images with `pathMark` in their name go too.
 */
export async function removeProjects(
  docker: Docker,
  project: string,
  others: string[] = [],
  pathMark?: string,
): Promise<Notice[]> {
  const projects = [...new Set([...others, ...(await familyOf(docker, project))])];
  const labels = projects.flatMap((name) => LABELS.map((label) => `${label}=${name}`));
  const kept: Notice[] = [];
  const keep = (type: string, name: string, detail: string): void => {
    const command = `${clientProgram()} ${type} rm ${shellQuote(name)}`;
    kept.push({ kind: 'kept-in-engine', subject: `${type} ${name}`, detail, command });
  };
  const unlessUsed = (type: string, name: string, removal: Promise<unknown>): Promise<unknown> =>
    unlessGone(removal).catch((error) => {
      if (error.statusCode !== 409) throw error;
      keep(type, name, 'a container or image from outside the worktree uses it');
    });
  const ours = async <T extends { Id: string } | { Name: string }>(
    list: (options: ReturnType<typeof labelled>) => Promise<T[]>,
  ): Promise<T[]> => {
    const found = await Promise.all(labels.map((label) => list(labelled(label))));
    return [...new Map(found.flat().map((item) => ['Id' in item ? item.Id : item.Name, item])).values()];
  };
  const containers = await ours((options) => docker.listContainers({ all: true, ...options }));
  await Promise.all(containers.map(({ Id }) => removeContainer(docker.getContainer(Id))));

  // A call that loads no override puts our label on a fixed name, which the main checkout then uses too.
  const networks = (await ours((options) => docker.listNetworks(options))).map(async ({ Id, Name }) => {
    if (Name.includes(project) || (await containersOn(docker, Name)).length === 0)
      await removeNetwork(docker, Id);
    else keep('network', Name, 'a container from outside the worktree uses it');
  });
  await Promise.all(networks);
  const volumes = await ours(async (options) => (await docker.listVolumes(options)).Volumes ?? []);
  await Promise.all(
    volumes.map(({ Name }) =>
      Name.includes(project) || isAnonymous(Name)
        ? unlessUsed('volume', Name, docker.getVolume(Name).remove())
        : keep('volume', Name, 'its name is the same in every checkout'),
    ),
  );

  // An image's labels pass to whatever is built on it, so it must also have our name, or no name.
  for (const { Id, RepoTags, Labels } of await docker.listImages()) {
    const tags = (RepoTags ?? []).filter((tag) => tag !== '<none>:<none>');
    const isUntagged = tags.length === 0 && isProjectOf({ project, others }, Labels?.[PROJECT_LABEL]);
    for (const name of isUntagged
      ? [Id]
      : tags.filter(
          (tag) =>
            tag.replace(LOCAL_REGISTRY, '').startsWith(`${project}-`) || (pathMark && tag.includes(pathMark)),
        )) {
      if (Labels?.[CONTAINER_LABEL] || !(isUntagged || name.endsWith(':latest')))
        keep('image', name, 'Compose did not build it');
      else await unlessUsed('image', name, docker.getImage(name).remove());
    }
  }
  return kept;
}
