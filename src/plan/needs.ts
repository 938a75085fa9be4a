import { chooseDatabases, type DatabaseChoices } from './databases/choose.ts';
import { EnvProject, literalFile, type Setting, settingsOf } from './env/view.ts';
import type { Facts, StackService } from './facts.ts';
import { choosePorts, type PortChoices } from './ports.ts';

/** What the worktree needs of its own, before anything is allocated. */
export interface Needs {
  nativePorts: number[];
  original: EnvProject;
  settings: Setting[];
  /** Each isolated service's environment. */
  inContainers: Map<string, Setting[]>;
  databases: DatabaseChoices;
  ports: PortChoices;
}

const containerSettings = ({ name, environment }: StackService): Setting[] =>
  settingsOf(new EnvProject([literalFile(`service ${name}`, 'container', environment)], {}));

/** `nativePorts` are published in the stack, but held by a server outside it. */
export function planNeeds(facts: Facts, services: StackService[], nativePorts: number[] = []): Needs {
  const original = new EnvProject(facts.envFiles, facts.inherited);
  const settings = settingsOf(original);
  const inContainers = new Map(
    services.filter(({ shared }) => !shared).map((service) => [service.name, containerSettings(service)]),
  );
  const databases = chooseDatabases(
    [...settings, ...[...inContainers.values()].flat()],
    services,
    nativePorts,
    facts,
  );
  return {
    nativePorts,
    original,
    settings,
    inContainers,
    databases,
    ports: choosePorts(settings, services, databases, facts),
  };
}
