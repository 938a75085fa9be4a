import type { BaseEffect, EffectContext, EffectKind } from '../../../journal/effect.ts';
import { requireDocker } from '../../../system/docker/client.ts';
import { runProjectCommand } from '../../processes/project-command.ts';
import { composeLine } from '../docker/compose.ts';
import { labelled, SERVICE_LABEL } from '../docker/containers.ts';
import type { ComposeCommand } from '../model.ts';
import { GUARD_PASS, PROJECT_LABEL } from '../model.ts';

export interface ComposeStartEffect extends BaseEffect {
  kind: 'compose-start';
  command: ComposeCommand;
  /** Changes with the model and the override, so that an edit recreates the containers. */
  fingerprint: string;
}

export function runCompose(
  command: ComposeCommand,
  args: string[],
  { id, root, signal, environment, output }: EffectContext,
): Promise<void> {
  return runProjectCommand(composeLine(command, root, args), {
    cwd: root,
    env: { ...environment('.'), [GUARD_PASS]: '1' },
    owner: `${id}/compose`,
    signal,
    onLine: output,
    hint: 'Fix what Compose reports (`wt-env compose logs` has more), then run: wt-env up',
  });
}

async function runningServices({ project }: ComposeCommand): Promise<string[]> {
  const docker = await requireDocker();
  const containers = await docker.listContainers(labelled(`${PROJECT_LABEL}=${project}`));
  return containers.flatMap(({ Labels }) => Labels[SERVICE_LABEL] ?? []);
}

export const composeStart: EffectKind<ComposeStartEffect, string[]> = {
  livesIn: 'machine',
  async apply({ command }, context) {
    await runCompose(command, ['up', '--detach', '--wait'], context);
    return runningServices(command);
  },
  async inspect({ command }, started) {
    const running = await runningServices(command);
    return started.every((service) => running.includes(service));
  },
  // The containers have the project's label, and are removed with the project.
  revert() {},
};
