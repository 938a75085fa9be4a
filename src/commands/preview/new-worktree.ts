import { type NewReport, reportOf } from '../../shared/reports.ts';
import { type Checkout, openAnyDirectory } from '../../worktree/checkout.ts';
import { choosePlace, type Layout } from '../../worktree/create/place.ts';
import { describeWorktree } from '../../worktree/describe.ts';
import { findSource } from '../../worktree/source.ts';
import type { NewOptions } from '../new.ts';
import { chosenSteps, upWith } from '../up.ts';
import { preview } from './preview.ts';

/** What `new` would do. A worktree that does not exist yet is judged by the main checkout's files. */
export async function previewNew(
  checkout: Checkout,
  name: string,
  layout: Layout,
  options: NewOptions,
): Promise<NewReport> {
  const source = await findSource(checkout);
  const { path, branch, existing } = choosePlace(name, source, layout, options);
  if (existing) return { ...(await reportOf(upWith({ ...options, cwd: path }, {}))), path, created: false };
  const main = await openAnyDirectory(options.from ?? source.root);
  const {
    round: _round,
    summary,
    ...outcome
  } = await preview(main, options.signal, name, chosenSteps(options));
  const worktree = describeWorktree({ name, root: path }, branch, summary, 'unprovisioned');
  return { ...outcome, worktree, shared: summary.shared, start: summary.start, path, created: true };
}
