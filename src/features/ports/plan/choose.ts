import type { App } from '../../../frameworks/framework.ts';
import type { DatabaseAddress } from '../../databases/address.ts';
import { isOnThisMachine } from '../../databases/address.ts';
import { isForProduction } from '../../databases/plan/choose.ts';
import type { EnvFacts, StackService } from '../../env/facts.ts';
import { findLocalEndpoints } from '../../env/plan/urls.ts';
import { type EnvProject, qualifiedName, type Setting } from '../../env/plan/view.ts';
import { portsOf } from '../../tools/stacks.ts';
import type { PortsEffect, WantedPort } from '../effects/ports.ts';
import { chooseAppPorts, isContested, keysOfOwnApp } from './apps.ts';
import { portUseOf } from './port-use.ts';

export interface PortChoices {
  effect: PortsEffect;
  /** The main checkout's ports that move. */
  moved: number[];
  /** The key of the port that each name in a report stands for. */
  labels: Map<string, string>;
  /** The same for the apps' names, which unlike labels never become variables. */
  names: Map<string, string>;
  /** Where the config and an env file give a variable different ports, the config's moves to the same new one. */
  aliases: Map<number, string>;
  apps: AppPort[];
}

/** The port of one of the project's servers. */
export interface AppPort {
  app: App;
  /** The port that it asks for in the main checkout. */
  original: number;
  /** The key of its port in the worktree. It is `original`, unless another app has that too or PORT overrides it. */
  key: string;
  /** When two apps have one original: whether this one means itself when it connects to that port. */
  dialsItself: boolean;
  /** Whether its directory's port variable holds this port. */
  followsVariable: boolean;
}

/** Picks the ports that move: those of the config, of the project's own servers and of its isolated services. */
export function choosePorts(
  project: EnvProject,
  settings: Setting[],
  services: StackService[],
  databases: DatabaseAddress[],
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
    ...config.sharedPorts,
  ]);
  const databasePorts = new Set(databases.filter(isOnThisMachine).map(({ port }) => port));
  const stays = (port: number): boolean => leftAlone.has(port) || databasePorts.has(port);
  const apps = chooseAppPorts(project, facts, stays);

  const wanted = new Map<string, WantedPort>();
  const labels = new Map<string, string>();
  const aliases = new Map<number, string>();
  // Once the range that a host reserved is used up, further ports come from the default pool.
  const hostPool = (taken: number): WantedPort['pool'] =>
    config.pool && taken <= config.pool.last - config.pool.first ? config.pool : undefined;
  const want = (key: string, name: string, qualified = name, pool?: WantedPort['pool']): void => {
    const label = (labels.get(name) ?? key) === key ? name : qualified;
    labels.set(label, key);
    if (!wanted.has(key)) wanted.set(key, { key, label, pool: pool ?? hostPool(wanted.size) });
  };
  const qualify = (setting: Setting): string => {
    const { mode, directory } = setting.file;
    return mode === 'base' && directory !== '.' ? `${directory}:${setting.name}` : qualifiedName(setting);
  };

  for (const [name, entry] of config.ports) {
    if (entry === 'shared') continue;
    const inFiles = settings.find(
      (other) => other.name === name && other.file.mode !== 'test' && /^\d+$/.test(other.value),
    );
    const isSure = inFiles && (entry.original === undefined || inFiles.file.directory === '.');
    const key = String(isSure ? inFiles.value : (entry.original ?? name));
    want(key, name, name, entry.pool);
    if (entry.original) aliases.set(entry.original, key);
  }
  for (const { port, role, setting } of uses) {
    if (role === 'listens' && !stays(port))
      want(keysOfOwnApp(setting, apps).get(port) ?? String(port), setting.name, qualify(setting));
  }
  const names = new Map<string, string>();
  const hasSeveral = apps.length > 1;
  const wantByName = (key: string, name: string): void => {
    if (!labels.has(name)) names.set(name, key);
    if (!wanted.has(key)) wanted.set(key, { key, label: name, pool: hostPool(wanted.size) });
  };
  for (const { app, key } of apps) if (hasSeveral || !wanted.has(key)) wantByName(key, app.name);
  for (const { app, original, key } of apps) {
    const isFree = !wanted.has(String(original)) && !aliases.has(original) && !stays(original);
    if (isFree && app.framework !== 'Node') aliases.set(original, key);
    for (const { label, port } of app.isRedirected ? (app.otherPorts ?? []) : [])
      if (!wanted.has(String(port)) && !stays(port)) wantByName(String(port), `${app.name}:${label}`);
  }
  if (!labels.has('PORT') && config.ports.get('PORT') !== 'shared' && !config.env.has('PORT')) {
    const appPort = apps.find(({ app, followsVariable }) => followsVariable || isContested(app, facts.apps));
    want(appPort?.key ?? 'PORT', 'PORT');
  }
  for (const { key, label } of facts.toolStacks?.flatMap(portsOf) ?? []) wantByName(key, label);
  for (const { name, published, target, key } of publishedBy(false)) {
    const setting = uses.find(({ port }) => port === published)?.setting;
    if (leftAlone.has(published) || facts.ownPorts.includes(published)) continue;
    if (key) want(key, `${name}:${target}`, `${name}:${target}:${published}`);
    else want(String(published), setting?.name ?? `${name}:${target}`, `${name}:${target}:${published}`);
  }

  const named = [...uses, ...settings.flatMap(({ value }) => findLocalEndpoints(value))];
  const moved = [...wanted.keys()].map(Number);
  const taken = new Set([
    ...named.map(({ port }) => port),
    ...leftAlone,
    ...moved,
    ...apps.map(({ original }) => original),
  ]);
  const avoid = [...taken].filter((port) => port && !facts.ownPorts.includes(port));
  const label = [...wanted.values()].map((port) => port.label).join(', ');
  return {
    effect: { kind: 'ports', key: 'ports', step: 'ports', label, wanted: [...wanted.values()], avoid },
    moved,
    labels,
    names,
    aliases,
    apps,
  };
}
