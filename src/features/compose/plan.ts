import { join } from 'node:path';
import type { Journal } from '../../journal/journal.ts';
import type { NewPath, Plan, Task } from '../../journal/plan.ts';
import { digest } from '../../shared/digest.ts';
import { WtEnvError } from '../../shared/errors.ts';
import { listed } from '../../shared/listed.ts';
import { decide } from '../env/plan/decisions.ts';
import type { Round } from '../feature.ts';
import { oncePerRound } from '../feature.ts';
import type { Effect } from '../index.ts';
import type { Notice } from '../notices.ts';
import type { ComposeFileEffect } from './effects/compose-file.ts';
import type { ComposeProjectEffect } from './effects/compose-project.ts';
import type { ComposeFacts } from './look.ts';
import { overridePathIn } from './model.ts';
import { amendedBy, planComposeFiles } from './plan/files.ts';
import { planFills } from './plan/fills.ts';
import { emptyVolumes, sharedByStack } from './plan/leftovers.ts';
import { LINK_NETWORK, planSubnets } from './plan/networks.ts';
import { planSharedServices } from './plan/shared-services.ts';
import { composeValues, mainProjectOf, namesProject, otherProjects } from './plan/stack.ts';
import type { OverridePlan } from './plan/stack-values.ts';
import { rootOnlyWarnings, unsafeWaysIn } from './plan/ways-in.ts';
/** The tasks that keep every call of Compose in the worktree's own project. */
export const OVERRIDE_TASKS = ['override', 'compose-blocks'];

/** An override that no longer fits the project's files may miss a named volume, so its stand-in comes back. */
function usableOverride(round: Round): OverridePlan | undefined {
  const { error, compose } = round.facts.compose;
  return error && compose?.pinsVolume ? undefined : decide(round).override;
}

/** The override's files or, without an override, what stands in for them. */
export const composeFilesOf = oncePerRound((round): ComposeFileEffect[] => {
  const { compose, project, findsMain } = round.facts.compose;
  const facts = round.facts.env;
  const override = usableOverride(round);
  // A run that skips Compose needs the stand-ins most.
  const anyStep = (['env', 'files'] as const).find((step) => round.request.steps.includes(step));
  return planComposeFiles({
    ...{ facts, compose, project, override, findsMain },
    values:
      override?.values ?? composeValues(facts, compose, project, overridePathIn(round.worktree.adminDir)),
    tracked: round.listings.tracked.checkedOut,
    step: (override ? undefined : anyStep) ?? 'compose',
  });
});

function planFileTasks({ compose, stack }: ComposeFacts, round: Round): Task[] {
  const { journal, request } = round;
  const all = composeFilesOf(round);
  // With a model but no ports, the earlier override is better than a stand-in.
  const due = all.filter(({ key }) => decide(round).override || !stack || !journal.entries.has(key));
  const creates = all
    .filter(({ key }) => !journal.entries.get(key)?.done)
    .flatMap(({ path, appendTo, step }): NewPath[] => {
      if (appendTo?.isTracked) return [{ path: appendTo.file, step, isTracked: true }];
      return path === undefined ? [] : [{ path, step }];
    });
  const isCurrent = request.steps.includes('compose') && (!compose || usableOverride(round));
  const stale = journal
    .effectsOf('compose-file')
    .filter(({ key }) => !all.some((effect) => effect.key === key));
  const unlessFailed = ['ignore-rules'];
  return [
    {
      name: 'override',
      effects: due.filter(({ appendTo }) => !appendTo),
      creates,
      after: ['ports', 'subnets'],
      unlessFailed,
    },
    // A block may be for a file that has only now been copied.
    {
      name: 'compose-blocks',
      effects: due.filter(({ appendTo }) => appendTo),
      after: ['env-files', 'copies'],
      unlessFailed,
    },
    {
      name: 'old-compose-files',
      reverts: isCurrent ? stale : [],
      after: [...OVERRIDE_TASKS, 'compose-model'],
    },
  ];
}

/** Recorded before anything can run under the project's name. */
function planProject({ compose, project, selection }: ComposeFacts, journal: Journal): ComposeProjectEffect {
  const earlier = journal.effectsOf('compose-project')[0]?.others ?? [];
  const others = [...new Set([...earlier, ...otherProjects(compose, project).values()])];
  return {
    kind: 'compose-project',
    key: 'compose-project',
    step: 'compose',
    label: project,
    project,
    others,
    selection,
  };
}

/** What runs the stack's containers: links to shared services, the filling of its databases, and its start. */
const containersOf = oncePerRound((round) => {
  const { compose, stack, project, services } = round.facts.compose;
  if (!compose || !stack) return undefined;
  const { identity } = round.facts.env;
  const { needs, override } = decide(round);
  const mainProject = mainProjectOf(stack.model, compose, identity);
  const command = {
    program: [
      ...stack.program,
      ...compose.envFiles.flatMap((path) => ['--env-file', join(identity.root, path)]),
    ],
    project,
    files: [...compose.files, overridePathIn(round.worktree.adminDir)],
  };
  const fingerprint = digest(stack.fingerprint + composeFilesOf(round)[0]?.content);
  const start: Effect = {
    kind: 'compose-start',
    key: 'compose-start',
    step: 'compose',
    label: 'started',
    command,
    fingerprint,
  };
  const tracked = round.listings.tracked.checkedOut;
  return {
    ...{ command, mainProject, start },
    links: planSharedServices(project, mainProject, services, override?.subnets[LINK_NETWORK]),
    fills: planFills(stack.model, command, mainProject, services, needs.databases, identity, tracked),
  };
});

export function planCompose(facts: ComposeFacts, round: Round): Plan {
  const { compose, stack, toRead, error, services } = facts;
  const { journal, request } = round;
  const settings = round.config.compose || { shared: [], start: false };
  const { command, links = [], fills = [], start } = containersOf(round) ?? {};
  const project = planProject(facts, journal);
  const hasProject = compose ? Boolean(stack ?? toRead ?? error) : namesProject(round.facts.env);
  const dockerAnswers = journal.resultOf(project)?.[0]?.answered ?? request.dryRun;
  const lacksOverride = !usableOverride(round);
  const runsContainers = {
    runsBranchCode: 'names',
    requires: [...OVERRIDE_TASKS, 'env-files'],
  } satisfies Partial<Task>;
  const tasks: Task[] = [
    toRead
      ? {
          name: 'compose-model',
          isUndecided: true,
          informsPlan: 'files',
          after: ['env-files', 'copies', ...OVERRIDE_TASKS],
        }
      : { name: 'compose-model' },
    { name: 'compose-project', effects: hasProject ? [project] : [], informsPlan: 'result' },
    {
      name: 'subnets',
      effects: stack && decide(round).override ? [planSubnets(stack.model, settings.shared.length > 0)] : [],
      informsPlan: 'result',
    },
    ...planFileTasks(facts, round),
    {
      name: 'compose-facts',
      notes: { ...(stack && { stack }), ...(facts.nativeVerdicts && { nativePorts: facts.nativeVerdicts }) },
    },
    {
      name: 'compose-command',
      notes: command ? { compose: command } : {},
      requires: OVERRIDE_TASKS,
      isBlocked: lacksOverride,
    },
    {
      name: 'shared-services',
      effects: links,
      after: ['compose-project', 'compose-command'],
      isBlocked: !dockerAnswers,
    },
    {
      ...runsContainers,
      name: 'stack-data',
      effects: fills,
      after: ['shared-services'],
      isBlocked: lacksOverride || !dockerAnswers,
    },
    {
      ...runsContainers,
      name: 'stack-start',
      effects: settings.start && start ? [start] : [],
      unlessFailed: [
        'stack-data',
        'copies',
        'installs',
        'installs-with-scripts',
        'clones',
        'redis-clones',
        'sqlite-clones',
      ],
      isBlocked: lacksOverride,
    },
  ];
  const failures = error ? [{ step: 'compose' as const, error }] : [];
  const warnings: Notice[] = facts.isMissing ? [{ kind: 'no-docker', subject: compose?.files[0] ?? '' }] : [];
  if (!compose || !stack) return { tasks, failures, warnings };

  const known = services.map(({ name }) => name);
  for (const name of settings.shared.filter((wanted) => !known.includes(wanted))) {
    const message = `compose.shared names ${name}, but the services are ${known.join(', ')}.`;
    failures.push({
      step: 'compose',
      error: new WtEnvError(message, { hint: 'Fix worktree.env.yaml, then run: wt-env up' }),
    });
  }
  const amended = lacksOverride ? [] : amendedBy(composeFilesOf(round));
  const waiting = [...links, ...fills].map(({ label }) => label).join(', ');
  if (!dockerAnswers && waiting && request.steps.includes('compose'))
    warnings.push({ kind: 'engine-stopped', subject: waiting, command: 'wt-env up' });
  return {
    ...{ tasks, failures },
    warnings: [...rootOnlyWarnings(compose, amended), ...warnings],
    shared: [
      ...unsafeWaysIn(compose, stack.model, round.facts.env, amended),
      ...sharedByStack(stack.model, settings.shared, round.worktree.root),
    ],
  };
}

/** Names the files that have got a block of ours, and the volumes that start empty beside cloned rows. */
export function reviewCompose({ stack, project, services, client }: ComposeFacts, round: Round): Notice[] {
  const { journal, request } = round;
  const amended = amendedBy(
    composeFilesOf(round).filter(({ key }) => request.dryRun || journal.entries.get(key)?.done),
  );
  const notices: Notice[] = amended.length > 0 ? [{ kind: 'block-added', subject: listed(amended) }] : [];
  const { fills = [], mainProject = '' } = containersOf(round) ?? {};
  const hasRows =
    decide(round).needs.databases.wanted.length > 0 ||
    fills.some((fill) => journal.resultOf(fill) === 'filled');
  const stores = services
    .filter(({ shared, engine, name }) => shared || engine || fills.some(({ service }) => service === name))
    .map(({ name }) => name);
  return [
    ...notices,
    ...(stack && hasRows ? emptyVolumes(stack.model, project, mainProject, stores, client) : []),
  ];
}
