import type { Journal } from '../../journal/journal.ts';
import type { StatusReport } from '../../shared/reports.ts';
import { labelled, reachDocker, SERVICE_LABEL } from '../../system/docker/client.ts';
import { PROJECT_LABEL } from './model.ts';

export async function listContainers(journal: Journal): Promise<StatusReport['containers']> {
  const [effect] = journal.effectsOf('compose-project');
  const [endpoint] = (effect && journal.resultOf(effect)) ?? [];
  const docker = endpoint && (await reachDocker(endpoint));
  const containers =
    (await docker?.listContainers({ all: true, ...labelled(`${PROJECT_LABEL}=${effect?.project}`) })) ?? [];
  return containers.map(({ Labels, State, Status }) => ({
    service: Labels[SERVICE_LABEL] ?? '',
    state: State,
    status: Status,
  }));
}
