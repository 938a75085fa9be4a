import { basename, join, relative } from 'node:path';
import { isWithin } from '../../../shared/paths.ts';
import { ENGINES, ofAllEngines } from '../../databases/engines.ts';
import type { StackService } from '../../env/facts.ts';
import { decide } from '../../env/plan/decisions.ts';
import type { Round } from '../../feature.ts';
import type { ComposeDataEffect } from '../effects/compose-data.ts';
import {
  type ComposeCommand,
  type ComposeModel,
  type ComposeMount,
  composeEffect,
  isForTests,
  PLACEHOLDER,
  type Stack,
  serviceKey,
} from '../model.ts';
import { mainVolumeName } from './leftovers.ts';
import { sharedIn, topologyOf } from './topology.ts';

const DATA_DIRECTORY = new RegExp(`^(?:${ofAllEngines('dataDirectories').join('|')}|/bitnami)(?:/|$)`);
const NOT_DATA = /backup|dump|export|import|log|run|tmp/i;

/** The mounts that hold a service's database. Others, such as a volume for backups, are not ours to replace. */
function dataMounts(model: ComposeModel, { name, environment }: StackService): ComposeMount[] {
  const { volumes = [], command } = model.services?.[name] ?? {};
  const writable = volumes.filter(({ read_only, source }) => !read_only && source !== undefined);
  const dataDirectory = environment.PGDATA ?? '';
  // An option may move the data or its log to a volume of its own.
  const options = [...(command ?? []), ...Object.entries(environment).map((entry) => entry.join('='))].join(
    ' ',
  );
  const moved = [
    ...options.matchAll(/(?:data_?dir|dbpath|wal_?dir|innodb\S*dir|log.bin|-[DX])[= ](\/\S+)/gi),
  ];
  const isMoved = (target: string): boolean => moved.some(([, path = '']) => isWithin(target, path));
  const known = writable.flatMap((mount): ComposeMount[] => {
    const { type, source = '', target } = mount;
    if (DATA_DIRECTORY.test(target) || (type === 'volume' && isMoved(target))) return [mount];
    if (!isWithin(target, dataDirectory)) return [];
    return [
      type === 'volume'
        ? mount
        : { type, source: join(source, relative(target, dataDirectory)), target: dataDirectory },
    ];
  });
  // Otherwise a config file may have moved the data to any volume.
  return known.length > 0
    ? known
    : writable.filter(({ type, target }) => type === 'volume' && !NOT_DATA.test(target));
}

/** Where a database service keeps its data. `undefined` if the main checkout uses that place too, or git tracks it. */
function storesOf(
  round: Round,
  model: ComposeModel,
  service: StackService,
  { project, mainProjects: [mainProject = ''] }: Stack,
) {
  const { root, source } = round.facts.env.identity;
  const tracked = round.listings.tracked.checkedOut;
  const stores: ComposeDataEffect['stores'] = [];
  const mounts = dataMounts(model, service);
  for (const { type, source: from = '', target } of mounts) {
    if (type === 'volume') {
      if (model.volumes?.[from]?.external || model.volumes?.[from]?.driver_opts?.device) return undefined;
      stores.push({
        target,
        main: mainVolumeName(model, mainProject, from),
        own: `${project}_${from}`,
      });
    } else {
      if (!isWithin(root, from)) return undefined;
      const path = relative(root, from);
      // A directory with tracked files, such as the server's config, is the project's and not the database's.
      if (path !== '' && !tracked.some((file) => isWithin(path, file) && !PLACEHOLDER.test(basename(file))))
        stores.push({ target, main: join(source, path), own: from });
    }
  }
  return mounts.length > 0 && stores.length === 0 ? undefined : stores;
}

export const fillKey = (service: string): string => `compose-data:${service}`;

/** Copies the main checkout's data into each private database service. Redis starts empty, so no job runs twice. */
export function planFills(round: Round, stack: Stack, command: ComposeCommand): ComposeDataEffect[] {
  const { id, compose, resolved, mainProjects } = stack;
  if (!resolved) return [];
  const { model } = resolved;
  const [mainProject = '', ...otherNames] = mainProjects;
  const services = topologyOf(
    { ...stack, id: '' },
    sharedIn(stack, round.facts.compose.project, round.config),
  );
  const { inStack } = decide(round).needs.databases;
  const isThrowaway = id !== '' && compose.files.some(isForTests);
  const fills = services.flatMap((service): ComposeDataEffect | [] => {
    const key = serviceKey(stack, service.name);
    // The app reaches whichever of the stacks that publish its port is running.
    const takesTurn = (port: number): boolean =>
      id !== '' && !compose.isDevContainer && service.ports.some(({ published }) => published === port);
    const own = inStack.filter((use) => use.service === key);
    const uses = own.length > 0 ? own : inStack.filter(({ address }) => takesTurn(address.port));
    const engine = service.engine ?? uses[0]?.address.engine;
    const wantsData = !isThrowaway && (uses.length === 0 || uses.some(({ mode }) => mode === 'clone'));
    if (service.shared || !wantsData || !engine || !ENGINES[engine].containerScripts) return [];
    const stores = storesOf(round, model, service, stack);
    if (!stores) return [];
    const address = uses[0]?.address;
    const port =
      service.ports.find(({ published }) => published === address?.port)?.target ??
      service.ports[0]?.target ??
      address?.port ??
      ENGINES[engine].port;
    const login = { user: address?.user, password: address?.password, port };
    const variables = [...new Set(own.map(({ variable }) => variable))];
    const effect = composeEffect('compose-data', `${key}'s data`, fillKey(key));
    const alsoKnownAs =
      otherNames.length > 0
        ? { names: otherNames, directory: join(round.worktree.source, compose.directory) }
        : undefined;
    return {
      ...effect,
      command,
      mainProject,
      alsoKnownAs,
      service: service.name,
      engine,
      login,
      stores,
      variables,
    };
  });
  // Services of different profiles may use the same volume, which is filled once.
  return fills.flatMap((fill) => {
    const [first, ...twins] = fills.filter(
      (other) => other === fill || other.stores.some(({ own }) => own === fill.stores[0]?.own),
    );
    if (first !== fill) return [];
    return twins.length > 0 ? { ...fill, twins: twins.map(({ service }) => service) } : fill;
  });
}
