import type { StackService } from '../../env/facts.ts';
import type { ComposeLinkEffect } from '../effects/compose-link.ts';
import { linkNetworkName } from './override.ts';

export function planSharedServices(
  project: string,
  mainProject: string,
  services: StackService[],
  subnet: string | undefined,
): ComposeLinkEffect[] {
  const aliases = Object.fromEntries(
    services.filter(({ shared }) => shared).map(({ name, hosts }) => [name, hosts]),
  );
  if (subnet === undefined || Object.keys(aliases).length === 0) return [];
  const label = Object.keys(aliases).join(', ');
  return [
    {
      kind: 'compose-link',
      key: 'compose-link',
      step: 'compose',
      label,
      project,
      mainProject,
      network: linkNetworkName(project),
      subnet,
      aliases,
    },
  ];
}
