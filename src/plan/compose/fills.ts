import { join, relative } from 'node:path';
import type { ComposeDataEffect } from '../../effects/types.ts';
import type { ComposeCommand, ComposeModel } from '../../shared/compose-model.ts';
import { isWithin } from '../../shared/paths.ts';
import type { DatabaseChoices } from '../databases/choose.ts';
import { DEFAULT_PORTS } from '../databases/reference.ts';
import type { Identity, StackService } from '../facts.ts';
import { mainVolumeName } from './leftovers.ts';

const DATA_DIRECTORY = /^\/(?:var\/lib\/(?:postgresql|mysql)|data\/db|bitnami)(?:\/|$)/;

/** Where a database service keeps its data; `shared` when the main checkout's keeps it in the same place. */
function storesOf(
  model: ComposeModel,
  service: StackService,
  project: string,
  mainProject: string,
  { root, source }: Identity,
): ComposeDataEffect['stores'] | 'shared' {
  const stores: ComposeDataEffect['stores'] = [];
  for (const { type, source: from, target, read_only } of model.services?.[service.name]?.volumes ?? []) {
    if (read_only || from === undefined) continue;
    if (type === 'volume') {
      if (model.volumes?.[from]?.external || model.volumes?.[from]?.driver_opts?.device) return 'shared';
      stores.push({ target, main: mainVolumeName(model, mainProject, from), own: `${project}_${from}` });
    } else if (DATA_DIRECTORY.test(target) || isWithin(target, service.environment.PGDATA ?? '')) {
      if (!isWithin(root, from)) return 'shared';
      stores.push({ target, main: join(source, relative(root, from)), own: from });
    }
  }
  return stores;
}

/** One fill for each isolated database service. Redis is left out: its jobs and caches are the main app's. */
export function planFills(
  model: ComposeModel,
  command: ComposeCommand,
  mainProject: string,
  services: StackService[],
  { inStack }: DatabaseChoices,
  identity: Identity,
): ComposeDataEffect[] {
  return services.flatMap((service): ComposeDataEffect[] => {
    const uses = inStack.filter((use) => use.service === service.name);
    const engine = service.engine ?? uses[0]?.address.engine;
    const wantsData = uses.length === 0 || uses.some(({ mode }) => mode === 'clone');
    if (service.shared || !wantsData || (engine !== 'postgres' && engine !== 'mysql' && engine !== 'mongodb'))
      return [];
    const stores = storesOf(model, service, command.project, mainProject, identity);
    if (stores === 'shared') return [];
    const address = uses[0]?.address;
    const port =
      service.ports.find(({ published }) => published === address?.port)?.target ??
      service.ports[0]?.target ??
      address?.port ??
      DEFAULT_PORTS[engine];
    const login = { user: address?.user, password: address?.password, port };
    const variables = [...new Set(uses.map(({ variable }) => variable))];
    return [
      {
        kind: 'compose-data',
        key: `compose-data:${service.name}`,
        step: 'compose',
        label: `${service.name}'s data`,
        command,
        mainProject,
        service: service.name,
        engine,
        login,
        stores,
        variables,
      },
    ];
  });
}
