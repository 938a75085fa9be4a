import { join } from 'node:path';
import { splitScript } from '../../frameworks/detect/shell-words.ts';
import { type DevCommand, devCommands } from '../../frameworks/start-commands.ts';
import { isWithin } from '../../shared/paths.ts';
import type { ComposeCommand, ComposeService } from '../compose/model.ts';
import { containersOf } from '../compose/plan/containers.ts';
import { servicesOf } from '../compose/plan/topology.ts';
import type { EngineName } from '../databases/address.ts';
import { servedKeys } from '../env/plan/app-urls.ts';
import { decide } from '../env/plan/decisions.ts';
import type { Round } from '../feature.ts';

/** A port on which the started project should answer a browser. */
export interface Address {
  port: number;
  name: string | null;
  isHttps: boolean;
  isContainer: boolean;
}

export interface LaunchStack {
  command: ComposeCommand;
  services: string[];
  /** Whether those are all that Compose starts by default. */
  isWhole: boolean;
  /** Its databases, by their published ports. */
  databases: { port: number; engine: EngineName }[];
  /** Whether the app is known not to work without it. */
  isNeeded: boolean;
}

/** What `start` runs, and what it waits for. */
export interface Launch {
  commands: DevCommand[];
  addresses: Address[];
  /** Set for the user's own commands, which may start any of the apps, or others. */
  isCustom: boolean;
  stack: LaunchStack | undefined;
}

const NEEDS_SHELL = /[$`*?[~<>|&;(){}#\n]|^\s*(?:\w+=|(?:cd|exec|source|\.)\s)/;

/** A plain command needs no shell, and can then be given its port as an argument, as under `run`. */
function configuredCommand(text: string): DevCommand {
  const plain = NEEDS_SHELL.test(text) ? undefined : splitScript(text)[0]?.words;
  return { directory: '.', words: plain ?? ['sh', '-c', text] };
}

/** The services that depend on these, which Compose would not start without them, and these. */
function withDependants(names: string[], services: [string, ComposeService][]): string[] {
  const all = new Set(names);
  for (const name of all)
    for (const [other, { depends_on = {} }] of services) if (name in depends_on) all.add(other);
  return [...all];
}

/** `typed` is the command after `--`. The main checkout keeps the ports and the Compose project that it always has. */
export function planLaunch(round: Round, typed: DevCommand | undefined, isMain: boolean): Launch {
  const { env: facts, compose } = round.facts;
  const { needs, portNumbers } = decide(round);
  const portOf = (key: string): number => (isMain ? Number(key) : portNumbers[key]) || 0;
  const [first] = compose.stacks;
  const shared = (!isMain && round.config.compose && round.config.compose.shared) || [];
  const services = (first?.resolved ? servicesOf(first.resolved.model) : []).filter(
    ([name, { profiles }]) => !profiles?.length && !shared.includes(name),
  );
  const publishing = (key: string) =>
    services.filter(([, { ports = [] }]) => ports.some(({ published }) => published === key));

  // An app that is also a service runs only once: in its container if that mounts its source, else on this machine.
  const stated = typed ? [typed] : round.config.start?.map(configuredCommand);
  const mounts = ({ volumes = [] }: ComposeService, directory: string): boolean => {
    const place = join(round.worktree.root, directory);
    return volumes.some(
      ({ source = '' }) => source.startsWith('/') && (isWithin(source, place) || isWithin(place, source)),
    );
  };
  const callsCompose = stated?.some(({ words }) => /\bcompose\b.* (?:up|watch)\b/.test(words.join(' ')));
  const inContainers = needs.ports.apps.filter(({ app, key }) =>
    publishing(key).some(([, service]) => (stated ? callsCompose : mounts(service, app.directory))),
  );
  const onHost = needs.ports.apps.filter((port) => !inContainers.includes(port) && !port.app.isOnRequest);
  const detected = devCommands(facts, isMain);
  const commands =
    stated ?? detected.filter(({ apps = [] }) => !inContainers.some(({ app }) => apps.includes(app)));
  const isRun = ({ app }: (typeof onHost)[number]): boolean =>
    stated !== undefined || commands.some(({ apps }) => apps?.includes(app));
  const taken = [...onHost.filter(isRun).map(({ key }) => key), ...compose.nativePorts.map(String)];
  const leftOut = withDependants(
    taken.flatMap(publishing).map(([name]) => name),
    services,
  );
  const started = services.map(([name]) => name).filter((name) => !leftOut.includes(name));

  const addresses = servedKeys(facts, needs.ports, compose.services).flatMap((key): Address[] => {
    const own = needs.ports.apps.find((port) => port.key === key);
    const service = publishing(key).find(([name]) => started.includes(name))?.[0];
    const isPublished = compose.services.some(({ ports }) =>
      ports.some(({ published }) => `${published}` === key),
    );
    const isServed = service !== undefined || (own ? isRun(own) : !isPublished && commands.length > 0);
    const address = {
      port: portOf(key),
      name: own?.app.name ?? service ?? null,
      isHttps: !!own?.app.isHttps,
    };
    return isServed && address.port ? [{ ...address, isContainer: service !== undefined }] : [];
  });

  const own = containersOf(round)?.command;
  // A database's image may have any name, so a variable that points at the port counts too.
  const databases = [
    ...needs.databases.inStack.map(({ address }) => address),
    ...compose.services.flatMap(({ engine, ports: [first] }) =>
      engine && first ? { engine, port: first.published } : [],
    ),
  ];
  const stack = own && {
    command: isMain ? { ...own, project: first?.mainProjects[0] ?? '', files: own.files.slice(0, -1) } : own,
    services: started,
    isWhole: leftOut.length === 0,
    databases: databases.map(({ port, engine }) => ({ port: portOf(`${port}`), engine })),
    isNeeded: commands.length === 0 || inContainers.length + needs.databases.inStack.length > 0,
  };
  const isUsual = ({ directory, words }: DevCommand): boolean =>
    stated?.some((one) => one.directory === directory && String(one.words) === String(words)) ?? true;
  const isCustom = stated !== undefined && !(detected.length > 0 && detected.every(isUsual));
  return { commands, addresses, isCustom, stack: started.length > 0 ? stack : undefined };
}
