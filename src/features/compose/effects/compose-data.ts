import { isAbsolute } from 'node:path';
import type Docker from 'dockerode';
import type { BaseEffect, EffectContext, EffectKind } from '../../../journal/effect.ts';
import { WtEnvError } from '../../../shared/errors.ts';
import { requireDocker } from '../../../system/docker/client.ts';
import { realPath } from '../../../system/files.ts';
import { ENGINES, type EngineName } from '../../databases/engines.ts';
import { containerOf, DIRECTORY_LABEL } from '../docker/containers.ts';
import type { Login } from '../docker/copy-data.ts';
import type { ServiceData, Store } from '../docker/service-data.ts';
import type { ComposeCommand } from '../model.ts';
import { runCompose } from './compose-start.ts';

/** Fills an isolated database service, once, with the data of the main checkout's. */
export interface ComposeDataEffect extends BaseEffect {
  kind: 'compose-data';
  command: ComposeCommand;
  mainProject: string;
  /** Other names that the project in this directory of the main checkout may have. */
  alsoKnownAs?: { names: string[]; directory: string };
  service: string;
  /** Other services with the same data, of which one runs at a time. */
  twins?: string[];
  /** Other stacks' services on the same port. Only one is filled: that which the main checkout runs, else the first. */
  rivals?: { isFirst: boolean; others: { mainProject: string; service: string }[] };
  engine: EngineName;
  login: Login;
  stores: Store[];
  variables: string[];
}

/** `kept`: the worktree's service has data of its own, and that stays. */
type FillResult = 'filled' | 'kept' | 'nothing-to-copy';

interface Job {
  effect: ComposeDataEffect;
  context: EffectContext;
  docker: Docker;
  data: ServiceData;
  tools: typeof import('../docker/copy-data.ts');
}

/** Of services with the same data, picks the one that is running in the main checkout, or else one that exists there. */
async function chooseTwin(docker: Docker, effect: ComposeDataEffect): Promise<ComposeDataEffect> {
  if (!effect.twins) return effect;
  const services = [effect.service, ...effect.twins];
  const containers = await Promise.all(services.map((name) => containerOf(docker, effect.mainProject, name)));
  const running = containers.findIndex((container) => container?.State === 'running');
  return {
    ...effect,
    service: services[running] ?? services[containers.findIndex(Boolean)] ?? effect.service,
  };
}

/** Every repository's dev container may be called `devcontainer`, so a container must show that it is this one's. */
async function chooseMainProject(docker: Docker, effect: ComposeDataEffect): Promise<ComposeDataEffect> {
  const { alsoKnownAs, mainProject, service } = effect;
  if (!alsoKnownAs || (await containerOf(docker, mainProject, service))) return effect;
  for (const name of alsoKnownAs.names) {
    const directory = (await containerOf(docker, name, service))?.Labels[DIRECTORY_LABEL];
    if (directory && realPath(directory) === alsoKnownAs.directory) return { ...effect, mainProject: name };
  }
  return effect;
}

/** Under `db reset --from`, the donor's stack takes the place of the main checkout's. */
function fromDonor(effect: ComposeDataEffect, { donor }: EffectContext): ComposeDataEffect {
  if (!donor) return effect;
  const theirs = donor.twinOf(effect);
  const stores = effect.stores.flatMap((store) => {
    const main = theirs.stores.find(({ target }) => target === store.target)?.own;
    if (main) return { ...store, main };
    throw new WtEnvError(`${donor.name}'s ${effect.service} keeps no data in ${store.target}.`, {
      hint: 'Give both worktrees the same Compose file, and run `wt-env up` in each.',
    });
  });
  return { ...effect, mainProject: theirs.command.project, alsoKnownAs: undefined, stores };
}

const ownerOfData = ({ donor }: EffectContext): string => donor?.name ?? 'The main checkout';

async function openJob(planned: ComposeDataEffect, context: EffectContext): Promise<Job> {
  const docker = await requireDocker();
  const effect = await chooseTwin(docker, await chooseMainProject(docker, fromDonor(planned, context)));
  const { ServiceData } = await import('../docker/service-data.ts');
  const data = new ServiceData(docker, effect.command.project, effect.service, effect.stores, context.root);
  return { effect, context, docker, data, tools: await import('../docker/copy-data.ts') };
}

async function createContainer({
  effect: { command, service },
  context,
  data,
}: Job): Promise<Docker.Container> {
  await runCompose(command, ['up', '--no-start', '--no-deps', service], context);
  const container = await data.container();
  if (container) return container;
  throw new WtEnvError(`Compose made no container for ${service}.`, {
    hint: 'Check its `scale`, then run: wt-env up',
  });
}

async function fill(job: Job, main: Docker.ContainerInfo | undefined): Promise<void> {
  const { effect, context, docker, data, tools } = job;
  const { service, engine, login, mainProject } = effect;
  const scripts = await ENGINES[engine].containerScripts?.();
  if (!scripts) throw new Error(`${engine} has no container scripts.`);
  const to = await createContainer(job);
  const copy = { to, scripts, login, owner: `${context.id}/compose`, signal: context.signal };
  if (main?.State === 'running') {
    await to.start();
    return tools.copyLive({ ...copy, from: docker.getContainer(main.Id) });
  }
  const available = await data.existing('main');
  const binds = available.map((store) => `${store.main}:${store.target}:ro`);
  const from = main ? docker.getContainer(main.Id) : await data.createHolder('reader', to, binds);
  await tools.copyAtRest(
    from,
    to,
    main ? await data.directoriesOf(to) : available.map(({ target }) => target),
  );
  if ((await containerOf(docker, mainProject, service))?.State === 'running') {
    throw new WtEnvError(`${ownerOfData(context)}'s ${service} started while its files were being copied.`, {
      hint: 'Run: wt-env up',
    });
  }
  await to.start();
  await tools.waitUntilReady(copy);
}

/** A volume cannot be renamed, so the old data waits in a copy until the new is whole. */
async function saveOwn(job: Job): Promise<void> {
  const { effect, context, data, tools } = job;
  await runCompose(effect.command, ['stop', effect.service], context);
  const own = (await data.container()) ?? (await createContainer(job));
  const holder = await data.createHolder('saving', own, []);
  await tools.copyAtRest(own, holder, await data.directoriesOf(own));
  await data.markSaved(holder);
}

async function rollBack(job: Job): Promise<void> {
  const { data, tools } = job;
  await data.discard();
  const saved = await data.saved();
  const own = saved && (await createContainer(job));
  if (saved && own) await tools.copyAtRest(saved, own, await data.directoriesOf(own));
  await data.endFill();
  await own?.start();
}

async function givesWay(
  { effect: { rivals }, docker }: Job,
  main: Docker.ContainerInfo | undefined,
): Promise<boolean> {
  if (!rivals || main?.State === 'running') return false;
  const others = await Promise.all(
    rivals.others.map((other) => containerOf(docker, other.mainProject, other.service)),
  );
  return !rivals.isFirst || others.some((container) => container?.State === 'running');
}

/** Data that the worktree's service already has is replaced only by `db reset`. */
async function fillService(planned: ComposeDataEffect, context: EffectContext): Promise<FillResult> {
  const job = await openJob(planned, context);
  const { effect, docker, data } = job;
  if (await data.isFilling()) await rollBack(job);
  const hasOwn = (await data.container()) !== undefined || (await data.existing('own')).length > 0;
  if (hasOwn && !context.afresh) return 'kept';
  const main = await containerOf(docker, effect.mainProject, effect.service);
  if (await givesWay(job, main)) return hasOwn ? 'kept' : 'nothing-to-copy';
  if (!main && (await data.existing('main')).length === 0) {
    if (context.donor)
      throw new WtEnvError(`${context.donor.name}'s ${effect.service} has no data.`, {
        hint: 'Name another worktree, or leave --from out.',
      });
    // The same variable may also name a database outside the stack, which is cloned.
    const detail = `${effect.service} container`;
    if (effect.variables.length > 0)
      context.notify({ kind: 'source-database-missing', subject: `The main checkout's ${detail}`, detail });
    return hasOwn ? 'kept' : 'nothing-to-copy';
  }

  context.replacingData?.();
  await (hasOwn ? saveOwn(job) : data.removeHolder('saved'));
  await data.beginFill();
  try {
    await data.discard();
    await fill(job, main);
  } catch (error) {
    // After Ctrl-C, the next run rolls back.
    if (!context.signal?.aborted) await rollBack(job);
    throw error;
  }
  await data.endFill();
  return 'filled';
}

export const composeData: EffectKind<ComposeDataEffect, FillResult> = {
  livesIn: 'worktree',
  holdsData: true,
  revertsInSteps: true,
  async apply(effect, context, earlier) {
    if (earlier?.done && earlier.result && !context.afresh) return earlier.result;
    const outcome = await fillService(effect, context);
    return outcome === 'kept' ? (earlier?.result ?? outcome) : outcome;
  },
  inspect: () => true,
  /** Volumes go with the project. A directory that we filled is ours to remove, once its container is gone. */
  async revert({ effect, result }, context) {
    if (result !== 'filled' || !effect.stores.some(({ own }) => isAbsolute(own))) return;
    const { data } = await openJob(effect, context);
    // Half-deleted data must not be mistaken for the user's own.
    await data.beginFill();
    await data.discard();
    await data.endFill();
  },
};
