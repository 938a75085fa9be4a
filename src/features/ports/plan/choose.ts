import { isOnThisMachine } from '../../../shared/local-host.ts';
import type { DatabaseChoices } from '../../databases/plan/choose.ts';
import { isForProduction } from '../../databases/plan/choose.ts';
import type { EnvFacts, StackService } from '../../env/facts.ts';
import { findLocalEndpoints } from '../../env/plan/urls.ts';
import { qualifiedName, type Setting } from '../../env/plan/view.ts';
import type { PortsEffect, WantedPort } from '../effects/ports.ts';
import { portUseOf } from './port-use.ts';

export interface PortChoices {
  effect: PortsEffect;
  /** The key of the port that each name in a report stands for. */
  labels: Map<string, string>;
  /** Ports that the config gives for a variable whose env files say otherwise. Both move alike. */
  aliases: Map<number, string>;
}

export function choosePorts(
  settings: Setting[],
  services: StackService[],
  databases: DatabaseChoices,
  facts: EnvFacts,
): PortChoices {
  const { config } = facts;
  const uses = settings
    .filter((setting) => !isForProduction(setting) && !config.env.has(setting.name))
    .flatMap((setting) => {
      const use = portUseOf(setting);
      return use && !facts.ownPorts.includes(use.port) ? [{ ...use, setting }] : [];
    });
  const publishedBy = (shared: boolean) =>
    services
      .filter((service) => service.shared === shared)
      .flatMap(({ name, ports }) => ports.map((port) => ({ name, ...port })));
  const leftAlone = new Set([
    ...uses.filter(({ setting }) => config.ports.get(setting.name) === 'shared').map(({ port }) => port),
    ...publishedBy(true).map(({ published }) => published),
    ...facts.foreignStacks.flatMap(({ ports }) => ports),
  ]);
  const databasePorts = new Set(databases.named.filter(isOnThisMachine).map(({ port }) => port));

  const wanted = new Map<string, WantedPort>();
  const labels = new Map<string, string>();
  const aliases = new Map<number, string>();
  const label = (key: string, name: string, qualified: string): string => {
    const chosen = (labels.get(name) ?? key) === key ? name : qualified;
    labels.set(chosen, key);
    return chosen;
  };
  // Ports beyond a host's range come from the usual one.
  const hostPool = (taken: number): WantedPort['pool'] =>
    config.pool && taken <= config.pool.last - config.pool.first ? config.pool : undefined;
  const want = (key: string, name: string, qualified = name, pool?: WantedPort['pool']): void => {
    const chosen = label(key, name, qualified);
    if (!wanted.has(key)) wanted.set(key, { key, label: chosen, pool: pool ?? hostPool(wanted.size) });
  };
  const qualify = (setting: Setting): string => {
    const { mode, directory } = setting.file;
    return mode === 'base' && directory !== '.' ? `${directory}:${setting.name}` : qualifiedName(setting);
  };

  for (const [name, setting] of config.ports) {
    if (setting === 'shared') continue;
    const inFiles = settings.find(
      (other) => other.name === name && other.file.mode !== 'test' && /^\d+$/.test(other.value),
    );
    const isSure = inFiles && (setting.original === undefined || inFiles.file.directory === '.');
    const key = String(isSure ? inFiles.value : (setting.original ?? name));
    want(key, name, name, setting.pool);
    if (setting.original) aliases.set(setting.original, key);
  }
  for (const { port, role, setting } of uses) {
    if (role === 'listens' && !leftAlone.has(port) && !databasePorts.has(port))
      want(String(port), setting.name, qualify(setting));
  }
  if (!labels.has('PORT') && config.ports.get('PORT') !== 'shared' && !config.env.has('PORT')) {
    const appPort = facts.apps.map(({ portVariable }) => labels.get(portVariable)).find(Boolean);
    want(appPort ?? 'PORT', 'PORT');
  }
  for (const { name, published, target } of publishedBy(false)) {
    const setting = uses.find(({ port }) => port === published)?.setting;
    if (leftAlone.has(published) || facts.ownPorts.includes(published)) continue;
    want(String(published), setting?.name ?? `${name}:${target}`, `${name}:${target}:${published}`);
  }

  const named = [...uses, ...settings.flatMap(({ value }) => findLocalEndpoints(value))].map(
    ({ port }) => port,
  );
  const avoid = [...new Set([...named, ...leftAlone, ...[...wanted.keys()].map(Number)])].filter(
    (port) => port && !facts.ownPorts.includes(port),
  );
  return {
    effect: {
      kind: 'ports',
      key: 'ports',
      step: 'ports',
      label: [...wanted.values()].map((port) => port.label).join(', '),
      wanted: [...wanted.values()],
      avoid,
    },
    labels,
    aliases,
  };
}
