import type { NewReport } from '../shared/reports.ts';
import type { StartReport, StopReport } from '../shared/start-reports.ts';
import { labelledRows, watchLines, wrappedList } from './outcome.ts';
import { upLines } from './summaries.ts';
import type { Terminal } from './terminal.ts';

export function startLines(terminal: Terminal, report: StartReport): string[] {
  const { name, wasRunning, urls, commands, services, failures } = report;
  if (failures.length > 0) return [];
  const { bold, cyan, green } = terminal.paint;
  return [
    `${bold(name)} is ${green('running')}${wasRunning ? ' already' : ''}${urls.length > 0 ? '' : ', and has no URL'}.`,
    ...labelledRows(terminal, {
      url: urls.map(({ url, name }) => (name ? `${cyan(url)}  ${name}` : cyan(url))),
      command: commands,
      services: wrappedList(terminal, services),
    }),
    ...watchLines(terminal, report.watch),
  ];
}

/** Once the app runs, the summary of `up` need not say how to start it, nor where it will be. */
export function newLines(terminal: Terminal, { started, worktree, ...report }: NewReport): string[] {
  if (!started || started.failures.length > 0) return upLines(terminal, { ...report, worktree });
  return [...upLines(terminal, { ...report, worktree, start: [] }, false), ...startLines(terminal, started)];
}

export function stopLines(terminal: Terminal, { name, wasRunning, services }: StopReport): string[] {
  const shown = terminal.paint.bold(name);
  if (!wasRunning) return [`${shown} has nothing to stop.`];
  return [
    `Stopped ${shown}. Its data is kept.`,
    ...labelledRows(terminal, { services: wrappedList(terminal, services) }),
  ];
}
