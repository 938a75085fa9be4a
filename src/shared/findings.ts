import type { Absence } from './reports.ts';
import type { DoctorKind, Finding } from './setup-reports.ts';

/** What `doctor` finds itself, as opposed to the notices of `up`. An orphan's `detail` says why it is one. */
export type OwnFinding<Kind extends DoctorKind = DoctorKind> = {
  [K in Kind]: Omit<Finding, 'kind'> & { kind: K } & (K extends 'orphan' ? { detail: Absence } : unknown);
}[Kind];
