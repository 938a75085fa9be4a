import type { Notice } from '../../features/notices.ts';
import { asWtEnvError } from '../../shared/errors.ts';
import type { ReportedNotice } from '../../shared/notices.ts';
import type { Problem } from '../../shared/reports.ts';
import type { DoctorKind, Finding } from '../../shared/setup-reports.ts';

const withSeverity =
  (severity: Finding['severity']) =>
  (
    kind: Exclude<Notice['kind'] | DoctorKind, 'orphan'>,
    subject: string,
    more?: Partial<Finding>,
  ): Finding => ({ kind, severity, subject, ...more });
export const fault = withSeverity('fault');
export const note = withSeverity('note');

/** Notices that do harm until the user fixes them. Sharing that was chosen or cannot be avoided is only a note. */
const FAULTS: Notice['kind'][] = [
  'unknown-database',
  'shell-database',
  'database-in-code',
  'database-url-in-code',
  'edited-by-hand',
  'exported-variable',
  'unknown-variable',
  'linked-dependencies',
  'no-docker',
  'empty-cone',
];

export const fromNotice = (notice: ReportedNotice): Finding => ({
  ...notice,
  severity: notice.edit || FAULTS.some((kind) => kind === notice.kind) ? 'fault' : 'note',
});

export const fromProblem = ({ message, hint }: Problem): Finding => fault('error', message, { hint });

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
