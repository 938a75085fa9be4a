import { sentenceFor } from '../features/notices.ts';
import { inDirectory } from '../frameworks/start-commands.ts';
import { listed } from '../shared/listed.ts';
import type { ReportedNotice } from '../shared/notices.ts';
import type { Change, Failure, Outcome, WatchReport } from '../shared/reports.ts';
import type { Step } from '../shared/steps.ts';
import { STEPS } from '../shared/steps.ts';
import { briefSubjects } from './places.ts';
import { hanging, type Terminal, table } from './terminal.ts';

/** The width that `labelledRows` gives to the labels. */
const LABEL_COLUMNS = 13;

export const wrappedList = (terminal: Terminal, labels: string[]): string[] =>
  labels.length > 0 ? terminal.wrap(listed(labels), terminal.columns - LABEL_COLUMNS) : [];

/** One line for each of these steps that changed something. */
export function changeLines(terminal: Terminal, changes: Change[], only: readonly Step[] = STEPS): string[] {
  const shown = changes.filter(
    ({ kind }) => kind !== 'directory' && kind !== 'redirect-table' && !kind.endsWith('-exclude'),
  );
  const steps = only.filter((step) => shown.some((change) => change.step === step));
  const labelsOf = (step: string): string[] => [
    ...new Set(shown.filter((change) => change.step === step).map(({ label }) => label)),
  ];
  return steps.flatMap((step) =>
    hanging(terminal, `  ${terminal.paint.dim(step.padEnd(11))}`, listed(labelsOf(step))),
  );
}

/** The lines that say what to type or change. They are never wrapped, so that they can be pasted. */
export function remediesFor({ command, edit }: Pick<ReportedNotice, 'command' | 'edit'>): string[] {
  const asEdit = edit
    ? [`${command ? 'or, in' : 'in'} ${edit.file}:`, `  - ${edit.from}`, `  + ${edit.to}`]
    : [];
  return [...(command ? [`run: ${command}`] : []), ...asEdit];
}

function noticeLines(terminal: Terminal, lead: string, notice: ReportedNotice): string[] {
  return [
    ...hanging(terminal, lead, sentenceFor(notice)),
    ...remediesFor(notice).map((line) => `    ${terminal.paint.cyan(line)}`),
  ];
}

export function sharedLines(terminal: Terminal, shared: ReportedNotice[]): string[] {
  if (shared.length === 0) return [];
  // Subjects with the same reason and the same fix are listed together.
  const groups = new Map<string, ReportedNotice[]>();
  for (const notice of shared) {
    const key = noticeLines(terminal, '', notice).join('\n');
    groups.set(key, [...(groups.get(key) ?? []), notice]);
  }
  const lines = [...groups.values()].flatMap((group) => {
    const notice = group[0] as ReportedNotice;
    const subjects = terminal.paint.bold(briefSubjects(group).join(', '));
    const [first = '', ...rest] = noticeLines(terminal, '    ', notice);
    const inline = `  ${subjects}: ${first.trimStart()}`;
    return terminal.width(inline) <= terminal.columns
      ? [inline, ...rest]
      : [...hanging(terminal, '  ', `${subjects}:`), first, ...rest];
  });
  return [terminal.paint.yellow('Still shared with the main checkout:'), ...lines];
}

/** A command in a hint is never broken, so that it can be pasted. */
export function hintLines(terminal: Terminal, indent: string, hint: string): string[] {
  if (terminal.width(indent + hint) <= terminal.columns || hint.includes('`sudo ')) return [indent + hint];
  const [, lead = hint, command] =
    hint.match(/^(.*:) ((?:wt-env|git|docker) (?:(?![.;] [A-Za-z]).)*)$/s) ?? [];
  return [
    ...hanging(terminal, indent, lead),
    ...(command ? [`${indent}  ${terminal.paint.cyan(command)}`] : []),
  ];
}

/** `showOutput` is false when the failed program's lines were already printed. */
export function failureLines(
  terminal: Terminal,
  { step, message, hint, output }: Failure,
  showOutput: boolean,
): string[] {
  const { red, dim } = terminal.paint;
  return [
    ...terminal.wrap(`${red('error:')} ${step ? `${step}: ` : ''}${message}`, terminal.columns),
    ...(showOutput && output ? output.split('\n').map((line) => `  ${dim('|')} ${line}`) : []),
    ...(hint ? hintLines(terminal, '  ', hint) : []),
  ];
}

/** `elsewhere` is the worktree's path if the user is not in it: typed where they are, a fix would act on that checkout. */
export function troubleLines(
  terminal: Terminal,
  { warnings, failures, start = [] }: Pick<Outcome, 'warnings' | 'failures'> & { start?: string[] },
  streamed: (failure: Failure) => boolean,
  elsewhere?: string,
): string[] {
  const fromHere = (warning: ReportedNotice): ReportedNotice =>
    elsewhere && warning.command ? { ...warning, command: inDirectory(elsewhere, warning.command) } : warning;
  // The summary has just shown the start commands.
  const briefly = (warning: ReportedNotice): ReportedNotice =>
    !warning.edit && start.includes(warning.command ?? '') ? { ...warning, command: undefined } : warning;
  return [
    ...warnings.flatMap((warning) =>
      noticeLines(terminal, `${terminal.paint.yellow('!')} `, fromHere(briefly(warning))),
    ),
    ...failures.flatMap((failure) => failureLines(terminal, failure, !streamed(failure))),
  ];
}

/** A label with its lines beside it, or with a table of rows. A label that has none is left out. */
export function labelledRows(terminal: Terminal, rows: Record<string, string[] | string[][]>): string[] {
  const filled = Object.entries(rows).filter(([, lines]) => lines.length > 0);
  const aligned = (lines: string[] | string[][]): string[] =>
    lines.every((line) => typeof line === 'string') ? lines : table(terminal, lines as string[][]);
  const cells = filled.map(([label, lines]) => [terminal.paint.dim(label.padEnd(9)), aligned(lines)]);
  return table(terminal, cells, '  ');
}

export function watchLines(terminal: Terminal, { findings, unknown }: WatchReport): string[] {
  const { red, dim } = terminal.paint;
  return [
    ...findings.flatMap(({ message, hint }) => [
      ...hanging(terminal, `${red('✗')} `, message),
      ...hintLines(terminal, '    ', hint),
    ]),
    ...unknown.flatMap((sentence) => hanging(terminal, `${dim('?')} `, sentence)),
  ];
}
