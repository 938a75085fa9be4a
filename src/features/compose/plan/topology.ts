import { engineNamed, ofAllEngines } from '../../databases/engines.ts';
import type { StackService } from '../../env/facts.ts';
import type { ComposeModel, ComposeService } from '../model.ts';

/** Whole names only: `postgrest` and the exporters mention a database without being one. */
const DATABASE_IMAGE = new RegExp(`(?:^|/)(${ofAllEngines('images').join('|')})(?:[:@]|$)`);

export const undoubled = (text: string): string => text.replaceAll('$$', '$');

export const servicesOf = (model: ComposeModel): [string, ComposeService][] =>
  Object.entries(model.services ?? {});

export function hostNamesOf(name: string, service: ComposeService): string[] {
  const aliases = Object.values(service.networks ?? {}).flatMap((attachment) => attachment?.aliases ?? []);
  return [...new Set([name, service.container_name ?? [], service.hostname ?? [], aliases].flat())];
}

export function topologyOf(model: ComposeModel, shared: string[]): StackService[] {
  return servicesOf(model).map(([name, service]) => ({
    name,
    hosts: hostNamesOf(name, service),
    shared: shared.includes(name),
    engine: engineNamed(service.image?.match(DATABASE_IMAGE)?.[1] ?? ''),
    ports: (service.ports ?? []).flatMap(({ published, target }) => {
      const first = Number.parseInt(published ?? '', 10);
      return first > 0 ? [{ published: first, target }] : [];
    }),
    environment: Object.fromEntries(
      Object.entries(service.environment ?? {}).flatMap(([key, value]) =>
        value === null ? [] : [[key, undoubled(value)]],
      ),
    ),
  }));
}
