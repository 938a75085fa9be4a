import { frameworkNamed } from '../../../frameworks/index.ts';
import { type Fate, type Resource, sharedFate } from '../../../journal/plan.ts';
import { isOnThisMachine } from '../../databases/address.ts';
import type { EnvFacts } from '../../env/facts.ts';
import type { Needs } from '../../env/plan/needs.ts';
import { findLocalEndpoints } from '../../env/plan/urls.ts';
import type { Setting } from '../../env/plan/view.ts';
import { holdsPort, isLoneHost, isUnknownPort, portUseOf } from './port-use.ts';

/** The ports that move, under each of their names, then every setting that names a port or a local server. */
export function portResources(
  { apps, config, ownPorts }: EnvFacts,
  { settings, databases, ports }: Needs,
): Resource[] {
  const localDatabases = databases.named.filter((address) => address.name !== '' && isOnThisMachine(address));
  const databasePorts = localDatabases.map(({ port }) => port);
  const covered = new Set([...ports.moved, ...ports.aliases.keys(), ...databasePorts, ...ownPorts]);
  const cloned = [...databases.uses, ...databases.inStack].map(({ setting }) => setting);
  const isOfDatabase = (host: string): boolean =>
    [...cloned, ...databases.untouched].some(({ name }) => name.startsWith(host.replace(/HOST$/, '')));
  // These are reported as databases, so their ports are not reported again.
  const unread = databases.resources.filter(({ form, fate }) => form === 'unread' && fate.is === 'shared');

  const isLeftUnused = ({ name, file, view }: Setting): boolean =>
    apps.some(
      ({ directory, framework }) =>
        directory === file.directory &&
        frameworkNamed(framework)?.leavesUnused?.(name, (other) => view.value(other)),
    );

  const fateOf = (setting: Setting, named: number[], isUnsure: boolean): Fate => {
    const { name: subject, file } = setting;
    const isUsed = file.mode !== 'production' && !config.env.has(subject);
    if (isUsed && isUnsure) return sharedFate({ kind: 'unread-port', subject, detail: file.path });
    if (config.ports.get(subject) === 'shared') return sharedFate({ kind: 'configured', subject });
    if (!isUsed) return { is: 'unused' };
    if (file.role === 'default' || unread.some(({ name }) => name === subject)) return { is: 'covered' };
    const localService = (detail?: string): Fate =>
      isLeftUnused(setting) ? { is: 'unused' } : sharedFate({ kind: 'local-service', subject, detail });
    if (isLoneHost(setting) && !isOfDatabase(subject)) return localService();
    const left = named.filter((port) => !covered.has(port));
    const detail = left.find((port) => !config.sharedPorts.includes(port))?.toString();
    if (detail) return localService(detail);
    return left.length > 0 ? sharedFate({ kind: 'configured', subject }) : { is: 'covered' };
  };
  return [
    ...[...ports.names, ...ports.labels].map(
      ([name, key]): Resource => ({ kind: 'port', name, fate: { is: 'own', key } }),
    ),
    ...settings.flatMap((setting): Resource[] => {
      const { name, value } = setting;
      const named = [portUseOf(setting) ?? [], findLocalEndpoints(value)].flat().map(({ port }) => port);
      const isUnsure = isUnknownPort(setting) || (holdsPort(setting) === 'unsure' && !config.ports.has(name));
      const isPort = named.length > 0 || isUnsure || isLoneHost(setting) || config.ports.has(name);
      return isPort ? [{ kind: 'port', name, setting, fate: fateOf(setting, named, isUnsure) }] : [];
    }),
  ];
}
