import type Docker from 'dockerode';
import type { BaseEffect, EffectKind } from '../../../journal/effect.ts';
import { requireDocker, unlessGone } from '../../../system/docker/client.ts';
import { containerOf, OWN_LABEL } from '../docker/containers.ts';
import { removeNetwork } from '../docker/remove-project.ts';

/**
 * Joins the main checkout's shared containers to a network of the worktree's. The other way round, the
 * worktree's containers would answer to their service names on the main checkout's network. This one is
 * internal, so the shared containers keep their routes, and still resolve their own network's names first.
 */
export interface ComposeLinkEffect extends BaseEffect {
  kind: 'compose-link';
  project: string;
  mainProject: string;
  network: string;
  subnet: string;
  /** The host names of each shared service. */
  aliases: Record<string, string[]>;
}

async function sharedContainers(docker: Docker, { mainProject, aliases, network }: ComposeLinkEffect) {
  const services = Object.keys(aliases).map(async (service) => {
    const container = await containerOf(docker, mainProject, service);
    return { service, container, isLinked: network in (container?.NetworkSettings.Networks ?? {}) };
  });
  return Promise.all(services);
}

export const composeLink: EffectKind<ComposeLinkEffect, null> = {
  livesIn: 'machine',
  async apply(effect, { notify }, earlier) {
    const { project, network, subnet, aliases } = effect;
    const docker = await requireDocker();
    if (earlier && earlier.effect.subnet !== subnet) await removeNetwork(docker, network);
    if (!(await unlessGone(docker.getNetwork(network).inspect()))) {
      const ipam = { Driver: 'default', Config: [{ Subnet: subnet }] };
      await docker.createNetwork({
        Name: network,
        Internal: true,
        IPAM: ipam,
        Labels: { [OWN_LABEL]: project },
      });
    }
    for (const { service, container, isLinked } of await sharedContainers(docker, effect)) {
      if (container?.State !== 'running')
        notify({ kind: 'shared-service-down', subject: service, command: `docker compose up -d ${service}` });
      if (container && !isLinked)
        await docker
          .getNetwork(network)
          .connect({ Container: container.Id, EndpointConfig: { Aliases: aliases[service] } });
    }
    return null;
  },
  async inspect(effect) {
    const services = await sharedContainers(await requireDocker(), effect);
    return services.every(({ container, isLinked }) => isLinked && container?.State === 'running');
  },
  // The network has the project's label, and is removed with the project.
  revert() {},
};
