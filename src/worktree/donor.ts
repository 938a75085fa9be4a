import type { Effect } from '../features/index.ts';
import type { Donor } from '../journal/effect.ts';
import { UsageError, WtEnvError } from '../shared/errors.ts';
import { listed } from '../shared/listed.ts';
import { shellQuote } from '../shared/shell-quote.ts';
import { listWorktrees } from '../system/git/worktrees.ts';
import { type Checkout, worktreeBeside } from './checkout.ts';
import { openJournal } from './open-journal.ts';
import { findTarget } from './remove/find-target.ts';
import { noSuchWorktree } from './remove/remove-worktree.ts';

/** The worktree that is to give its data for `effects`, or `undefined` if the name is the main checkout's. */
export async function findDonor(
  name: string,
  checkout: Checkout,
  source: string,
  effects: Effect[],
): Promise<Donor | undefined> {
  const { commonDir, root, directory, repositoryDir } = checkout;
  const worktrees = commonDir === undefined ? [] : await listWorktrees(commonDir);
  const target = findTarget(name, `${root}/${directory}`, worktrees, source, repositoryDir);
  if (target === undefined || target.prunable) throw noSuchWorktree(name);
  if (target.path === source) return undefined;
  if (target.path === root)
    throw new UsageError(`${name} is this worktree.`, {
      hint: 'Name another worktree, or leave --from out.',
    });
  const journal = openJournal(worktreeBeside(checkout, target.path));
  const lacking = effects.filter(({ key }) => !journal?.entries.get(key)?.done);
  if (journal === undefined || lacking.length > 0) {
    const what =
      lacking.length > 0
        ? `data of its own to copy into ${listed(lacking.map(({ label }) => label))}`
        : 'data of its own';
    throw new WtEnvError(`${name} has no ${what}, so nothing was reset.`, {
      hint: `Run \`wt-env up ${shellQuote(target.path)}\`, or name the variable of one database that both have.`,
    });
  }
  return {
    name: journal.worktree.name,
    root: target.path,
    source: journal.worktree.source,
    twinOf: ({ key }) => journal.entries.get(key)?.effect as never,
  };
}
