import { asWtEnvError } from '../../shared/errors.ts';
import type { ReportedNotice } from '../../shared/notices.ts';
import type { Problem } from '../../shared/reports.ts';
import type { Finding } from '../../shared/setup-reports.ts';

/** What has a remedy, and does harm without it. Sharing that was chosen or cannot be helped is a note. */
const FAULTS: ReportedNotice['kind'][] = [
  'unknown-database',
  'shell-database',
  'database-in-code',
  'edited-by-hand',
  'exported-variable',
  'unknown-variable',
  'linked-dependencies',
  'no-docker',
  'empty-cone',
];

export const fromNotice = (notice: ReportedNotice): Finding => ({
  ...notice,
  severity: notice.edit || FAULTS.includes(notice.kind) ? 'fault' : 'note',
});

export const fromProblem = ({ message, hint }: Problem): Finding => ({
  kind: 'error',
  severity: 'fault',
  subject: message,
  hint,
});

/** A check that cannot be made is a fault too, and must not keep the others from running. */
export function attempt(
  check: () => Promise<Finding[]>,
  signal: AbortSignal | undefined,
): Promise<Finding[]> {
  return check().catch((error) => {
    signal?.throwIfAborted();
    return [fromProblem(asWtEnvError(error))];
  });
}
