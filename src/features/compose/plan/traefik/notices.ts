import { listed } from '../../../../shared/listed.ts';
import type { Notice, SharedNotice } from '../../../notices.ts';
import type { Stack } from '../../model.ts';
import { servicesOf } from '../topology.ts';
import { hostsIn, ownLabels } from './labels.ts';
import type { Routing } from './routing.ts';
import { flagsOf, isConfigFileFlag, staticConfigOf } from './settings.ts';

/** Names the hosts under which a Traefik outside the worktree serves it. */
export function ownHostsNotice(routing: Routing, { resolved }: Stack, shared: string[]): Notice[] {
  const hosts = (resolved && routing.apartBy === 'hosts' ? servicesOf(resolved.model) : [])
    .filter(([name]) => !shared.includes(name))
    .flatMap(([name, service]) => ownLabels(routing, name, service) ?? [])
    .flatMap(([key, value]) => (key.endsWith('.rule') ? hostsIn(value) : []));
  return hosts.length > 0 ? [{ kind: 'proxy-hosts', subject: listed([...new Set(hosts)]) }] : [];
}

/** A Traefik with Docker's socket whose settings are out of reach, as when they are built into its image. */
export function unreadProxies({ resolved }: Stack, shared: string[]): SharedNotice[] {
  return (resolved ? servicesOf(resolved.model) : []).flatMap(([name, service]) => {
    const file = resolved?.proxyFiles?.[name];
    const isTraefik = name === 'traefik' || /(?:^|\/)traefik(?:[:@]|$)/.test(service.image ?? '');
    const hasSocket = service.volumes?.some(({ source }) => source?.endsWith('.sock'));
    const isRead =
      file ||
      staticConfigOf(service, file) ||
      (file === undefined && flagsOf(service).settings.some((flag) => !isConfigFileFlag(flag)));
    return isTraefik && hasSocket && !isRead && !shared.includes(name)
      ? { kind: 'unread-proxy', subject: name }
      : [];
  });
}
