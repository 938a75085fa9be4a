import type { Journal } from '../../journal/journal.ts';
import { isReady } from '../../journal/notes.ts';
import { describeStale } from '../../shared/stale.ts';
import type { Notice } from '../notices.ts';
import { refusalNotices } from '../refusal/obstacle.ts';
import { staleReasons } from './reasons.ts';

/** The one line that a command in a partial or stale worktree gets. */
export function stateNotice(journal: Journal, root: string): Notice | undefined {
  const subject = journal.worktree.name;
  if (!isReady(journal))
    return refusalNotices(journal.note('values')?.obstacles)[0] ?? { kind: 'partial', subject };
  const reasons = staleReasons(journal, root).map(describeStale);
  return reasons.length > 0 ? { kind: 'stale', subject, detail: reasons.join('; ') } : undefined;
}
