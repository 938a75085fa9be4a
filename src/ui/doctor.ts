import type { ReportedNotice } from '../shared/notices.ts';
import type { Absence } from '../shared/reports.ts';
import type { DoctorKind, DoctorReport, Finding } from '../shared/setup-reports.ts';
import { remediesFor, standaloneSentence } from './notices.ts';
import { hintLines } from './outcome.ts';
import { ABSENCES } from './summaries.ts';
import { counted, hanging, type Terminal } from './terminal.ts';

const SENTENCES: Record<DoctorKind, (finding: Finding) => string> = {
  error: ({ subject }) => subject,
  'unmatched-pattern': ({ subject }) =>
    `The include pattern ${subject} matches no ignored file of the main checkout, so it copies nothing. Fix or remove it in .worktreeinclude or worktree.env.yaml.`,
  'env-file-left-out': ({ subject }) =>
    `Worktrees get no ${subject}: no pattern in .worktreeinclude or \`include\` selects it.`,
  'missing-program': ({ subject }) =>
    `${subject} is not on the PATH, and the project's lockfile needs it. Install it, or set \`install: false\` in worktree.env.yaml.`,
  'missing-hook': ({ subject }) =>
    `With no hook for ${subject}, each of its worktrees needs \`wt-env up\` by hand.`,
  orphan: ({ subject, detail }) =>
    `${subject} still holds ports or data, though ${ABSENCES[detail as Absence]}.`,
  unprovisioned: () => "The worktree is not provisioned, so it would use the main checkout's ports and data.",
  'stale-override': () => "The Compose override is missing, or older than the project's Compose files.",
  'missing-database': ({ subject }) => `The worktree's database ${subject} is gone.`,
  'out-of-date': ({ subject }) => `These steps are unfinished or out of date: ${subject}.`,
  'port-taken': ({ subject, detail }) =>
    `Port ${subject} is held by ${detail ?? "another user's process"}, which does not run in the worktree.`,
};

function findingLines(terminal: Terminal, finding: Finding): string[] {
  const { red, yellow, bold, cyan } = terminal.paint;
  const { kind, severity, worktree, hint } = finding;
  const sentence =
    kind in SENTENCES
      ? SENTENCES[kind as DoctorKind](finding)
      : standaloneSentence(finding as ReportedNotice);
  return [
    ...hanging(
      terminal,
      severity === 'fault' ? `${red('✗')} ` : `${yellow('!')} `,
      (worktree ? `${bold(worktree)}: ` : '') + sentence,
    ),
    ...(hint ? hintLines(terminal, '    ', hint) : []),
    ...remediesFor(finding).map((line) => `    ${cyan(line)}`),
  ];
}

export function doctorLines(terminal: Terminal, { findings, worktrees }: DoctorReport): string[] {
  const { red, green } = terminal.paint;
  const faults = findings.filter(({ severity }) => severity === 'fault').length;
  const notes = findings.length - faults;
  const verdict = faults > 0 ? red(counted(faults, 'fault')) : green('No faults');
  const scope =
    worktrees.length > 0
      ? ` and ${worktrees.length === 1 ? worktrees[0] : counted(worktrees.length, 'worktree')}`
      : '';
  return [
    ...findings.flatMap((finding) => [...findingLines(terminal, finding), '']),
    ...hanging(
      terminal,
      '',
      `${verdict}${notes > 0 ? ` and ${counted(notes, 'note')}` : ''}. Checked the project${scope}.`,
    ),
  ];
}
