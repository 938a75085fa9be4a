import type { NewPath, Task } from '../../../journal/plan.ts';
import { decide } from '../../env/plan/decisions.ts';
import type { Round } from '../../feature.ts';
import type { ComposeFacts } from '../look.ts';
import { composeFilesOf, usableOverride } from './files.ts';

/** The tasks that keep every call of Compose in the worktree's own project. */
export const OVERRIDE_TASKS = ['override', 'compose-blocks'];

/** Writes the override and the blocks, and removes those that are no longer needed. */
export function planFileTasks({ compose, stacks }: ComposeFacts, round: Round): Task[] {
  const { journal, request } = round;
  const all = composeFilesOf(round);
  // With a model but no ports, the earlier override is better than a stand-in.
  const due = all.filter(
    ({ key }) => decide(round).overrides.length > 0 || !stacks[0]?.resolved || !journal.entries.has(key),
  );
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
