import type { InitReport } from '../shared/setup-reports.ts';
import { hookLines } from './hooks.ts';
import { labelledRows, sharedLines, troubleLines, wrappedList } from './outcome.ts';
import { SHELLS, startUpLine } from './shell.ts';
import { hanging, type Terminal } from './terminal.ts';

const placed = (name: string, directory: string): string =>
  directory === '.' ? name : `${name} in ${directory}`;

function detectedLines(terminal: Terminal, { detected, hosts }: InitReport): string[] {
  const { apps, envFiles, ports, databases, composeFiles, installs } = detected;
  const { dim } = terminal.paint;
  const list = (labels: string[]): string[] => wrappedList(terminal, labels);
  const unstated = (name: string): string => dim(name.includes(':') ? 'published' : 'always set');
  return labelledRows(terminal, {
    apps: list(apps.map(({ framework, directory }) => placed(framework, directory))),
    'env files': envFiles.length > 0 ? list(envFiles) : [dim('none that git ignores')],
    ports: Object.entries(ports).map(([name, port]) => [name, String(port ?? unstated(name))]),
    databases: databases.map(({ variable, name, engine }) => [variable, name, dim(engine ?? 'in the stack')]),
    compose: list(composeFiles),
    install: list(installs.map(({ manager, directory }) => placed(manager, directory))),
    hosts: list(hosts.map(({ host }) => host)),
  });
}

export function initLines(terminal: Terminal, report: InitReport): string[] {
  const { file, written, shared, warnings } = report;
  const trouble = [...sharedLines(terminal, shared), ...troubleLines(terminal, report, () => false)];
  const verdict = written.length > 0 ? `Wrote ${written.join(' and ')}.` : `Kept ${file} as it is.`;
  const hasEdits = [...shared, ...warnings].some(({ edit }) => edit);
  return [
    terminal.paint.bold('Detected:'),
    ...detectedLines(terminal, report),
    ...(trouble.length > 0 ? ['', ...trouble] : []),
    ...(hasEdits ? ['', 'Make the edits and commit them: a new worktree has only what is committed.'] : []),
    '',
    ...hanging(terminal, '', verdict),
  ];
}

export function nextStepLines(terminal: Terminal, { hosts, hooks, detected }: InitReport): string[] {
  const { bold, cyan } = terminal.paint;
  const lacksHooks = hooks.length === 0 && hosts.some(({ installed }) => !installed);
  const commands = ['cd "$(wt-env new NAME)"', ...detected.apps.slice(0, 1).map(({ start }) => start)];
  const indented = { ...terminal, columns: terminal.columns - 2 };
  const suggest = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`)] : [];
  return [
    ...suggest(bold('Hooks:'), hooks.length > 0 ? hookLines(indented, { version: 1, hooks }) : []),
    ...suggest('To have every new worktree provisioned:', lacksHooks ? [cyan('wt-env hook install')] : []),
    '',
    "To do without `wt-env run`, end your shell's start-up file with:",
    ...labelledRows(
      terminal,
      Object.fromEntries(SHELLS.map((shell) => [shell, [cyan(startUpLine('activate', shell))]])),
    ),
    ...suggest(bold('Next:'), commands.map(cyan)),
  ];
}
