import { relative } from 'node:path';
import type { ComposeModel, ComposeService } from '../../shared/compose-model.ts';
import { isWithin } from '../../shared/paths.ts';
import { engineNamed } from '../databases/reference.ts';
import type { StackService } from '../facts.ts';

/** Not `postgrest`, `mongo-express` or the exporters, whose names only speak of a database. */
const DATABASE_IMAGE =
  /(?:^|\/)(postgres(?:ql)?|postgis|pgvector|timescaledb(?:-ha)?|mysql(?:-server)?|mariadb|percona|mongo(?:db)?|redis|valkey)(?:[:@]|$)/;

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

/** The directories of the worktree that containers may write to, and so may fill with root's files. */
export function writableBinds(model: ComposeModel, root: string): string[] {
  const mounts = servicesOf(model).flatMap(([, { volumes = [] }]) => volumes);
  const inside = mounts.flatMap(({ type, source = '', read_only }) =>
    type === 'bind' && !read_only && isWithin(root, source) ? relative(root, source) || '.' : [],
  );
  return [...new Set(inside)];
}
