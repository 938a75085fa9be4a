import type Docker from 'dockerode';
import type { Journal } from '../../../journal/journal.ts';
import type { StatusReport } from '../../../shared/reports.ts';
import { reachDocker } from '../../../system/docker/client.ts';
import { isProjectOf, PROJECT_LABEL, serviceKey } from '../model.ts';

export const SERVICE_LABEL = 'com.docker.compose.service';
export const DIRECTORY_LABEL = 'com.docker.compose.project.working_dir';
/** Labels what wt-env itself creates for a project. With Compose's label, Compose would treat it as its own. */
export const OWN_LABEL = 'wt-env.project';

export const labelled = (...labels: string[]) => ({ filters: { label: labels } });

/** The service's container, running or not. One-off containers of `compose run` do not count. */
export async function containerOf(
  docker: Docker,
  project: string,
  service: string,
): Promise<Docker.ContainerInfo | undefined> {
  const labels = [
    `${PROJECT_LABEL}=${project}`,
    `${SERVICE_LABEL}=${service}`,
    'com.docker.compose.oneoff=False',
  ];
  return (await docker.listContainers({ all: true, ...labelled(...labels) }))[0];
}

/** The containers of all the worktree's projects, running or not. `undefined` without a project, or without Docker. */
export async function containersOfWorktree(journal: Journal) {
  const [effect] = journal.effectsOf('compose-project');
  const [endpoint] = (effect && journal.resultOf(effect)) ?? [];
  const docker = endpoint && (await reachDocker(endpoint));
  if (!effect || !docker) return undefined;
  const all = await docker.listContainers({ all: true, ...labelled(PROJECT_LABEL) });
  const containers = all.filter(({ Labels }) => isProjectOf(effect, Labels[PROJECT_LABEL]));
  return { docker, project: effect.project, containers };
}

export async function listContainers(journal: Journal): Promise<StatusReport['containers']> {
  const { project = '', containers = [] } = (await containersOfWorktree(journal)) ?? {};
  return containers.map(({ Labels, State, Status }) => {
    const id = Labels[PROJECT_LABEL]?.slice(project.length).replace(/^-+/, '') ?? '';
    return { service: serviceKey({ id }, Labels[SERVICE_LABEL] ?? ''), state: State, status: Status };
  });
}
