import type { Journal } from '../../journal/journal.ts';
import type { WorktreeValues } from '../env/environment.ts';
import { applySpans } from '../env/plan/spans.ts';
import { findLocalEndpoints } from '../env/plan/urls.ts';

/** For `run --shared`: the URLs that followed these ports name the main checkout's again, for the user's browser too. */
export function withSharedUrls(
  { set, unset }: WorktreeValues,
  journal: Journal,
  shared: number[],
): WorktreeValues {
  const { ports = {} } = journal.note('values')?.moves ?? {};
  const originals = new Map(shared.map((original) => [ports[original], original]));
  const movedBack = (value: string): string =>
    applySpans(
      value,
      findLocalEndpoints(value).flatMap(({ port, moveTo }) =>
        originals.has(port) ? moveTo(Number(originals.get(port))) : [],
      ),
    );
  return { set: new Map([...set].map(([name, value]) => [name, movedBack(value)])), unset };
}
