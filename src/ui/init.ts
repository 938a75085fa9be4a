import type { Detected, InitReport } from '../shared/setup-reports.ts';
import { hookLines } from './hooks.ts';
import { labelledRows, sharedLines, troubleLines, wrappedList } from './outcome.ts';
import { hanging, type Terminal, table } from './terminal.ts';

const placed = (name: string, directory: string): string =>
  directory === '.' ? name : `${name} in ${directory}`;

function detectedRows(terminal: Terminal, detected: Detected): [string, string[]][] {
  const { apps, envFiles, ports, databases, composeFiles, installs } = detected;
  const { dim } = terminal.paint;
  return [
    [
      'apps',
      wrappedList(
        terminal,
        apps.map(({ framework, directory }) => placed(framework, directory)),
      ),
    ],
    ['env files', envFiles.length > 0 ? wrappedList(terminal, envFiles) : [dim('none that git ignores')]],
    [
      'ports',
      table(
        terminal,
        Object.entries(ports).map(([name, port]) => [
          name,
          port === null ? dim(name.includes(':') ? 'published' : 'always set') : String(port),
        ]),
      ),
    ],
    [
      'databases',
      table(
        terminal,
        databases.map(({ variable, name, engine }) => [variable, name, dim(engine ?? 'in the stack')]),
      ),
    ],
    ['compose', wrappedList(terminal, composeFiles)],
    [
      'install',
      wrappedList(
        terminal,
        installs.map(({ manager, directory }) => placed(manager, directory)),
      ),
    ],
  ];
}

export function initLines(terminal: Terminal, report: InitReport): string[] {
  const { file, written, detected, hosts, shared, warnings } = report;
  const trouble = [...sharedLines(terminal, shared), ...troubleLines(terminal, report, () => false)];
  const hasEdits = [...shared, ...warnings].some(({ edit }) => edit);
  return [
    terminal.paint.bold('Detected:'),
    ...labelledRows(terminal, [
      ...detectedRows(terminal, detected),
      [
        'hosts',
        wrappedList(
          terminal,
          hosts.map(({ host }) => host),
        ),
      ],
    ]),
    ...(trouble.length > 0 ? ['', ...trouble] : []),
    ...(hasEdits ? ['', 'Make the edits and commit them: a new worktree has only what is committed.'] : []),
    '',
    ...hanging(
      terminal,
      '',
      written.length > 0 ? `Wrote ${written.join(' and ')}.` : `Kept ${file} as it is.`,
    ),
  ];
}

const EXPORTS = 'eval "$(wt-env env --format sh)"';

export function nextStepLines(terminal: Terminal, { hosts, hooks, detected }: InitReport): string[] {
  const { bold, cyan } = terminal.paint;
  const lacksHooks = hooks.length === 0 && hosts.some(({ installed }) => !installed);
  const commands = ['cd "$(wt-env new NAME)"', ...detected.apps.slice(0, 1).map(({ start }) => start)];
  const suggest = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`)] : [];
  return [
    ...suggest(
      bold('Hooks:'),
      hooks.length > 0
        ? hookLines({ ...terminal, columns: terminal.columns - 2 }, { version: 1, hooks })
        : [],
    ),
    ...suggest('To have every new worktree provisioned:', lacksHooks ? [cyan('wt-env hook install')] : []),
    '',
    "To give a plain shell the worktree's values, without `wt-env run`:",
    ...labelledRows(terminal, [
      ['direnv', [`in .envrc:     ${cyan(EXPORTS)}`]],
      ['mise', [`in wt-env.sh:  ${cyan(EXPORTS)}`, `in mise.toml:  ${cyan('env._.source = "wt-env.sh"')}`]],
    ]),
    ...suggest(bold('Next:'), commands.map(cyan)),
  ];
}
