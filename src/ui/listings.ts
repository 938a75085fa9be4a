import { homedir } from 'node:os';
import type { Check, ListReport, StatusReport, WorktreeInfo } from '../shared/reports.ts';
import { failureLines, labelledRows, listed, sharedLines } from './outcome.ts';
import { counted, hanging, type Terminal, table } from './terminal.ts';

function stateOf({ paint }: Terminal, { state }: WorktreeInfo): string {
  return { ready: paint.green, partial: paint.yellow, unprovisioned: paint.dim, orphaned: paint.red }[state](
    state,
  );
}

const shortPath = (path: string): string =>
  path.startsWith(`${homedir()}/`) ? `~${path.slice(homedir().length)}` : path;

export function listLines(
  terminal: Terminal,
  { worktrees, spares, unreadable, listening }: ListReport,
): string[] {
  const { bold, dim, green } = terminal.paint;
  const urlOf = (url: string): string =>
    listening.includes(Number(url.split(':').at(-1))) ? `${url} ${green('up')}` : url;
  const columns: [string, (info: WorktreeInfo) => string[]][] = [
    ['NAME', ({ name }) => [bold(name)]],
    ['STATE', (info) => [stateOf(terminal, info)]],
    ['URL', ({ urls }) => urls.map(urlOf)],
    ['DATABASES', ({ databases }) => [...new Set(Object.values(databases).map(String))]],
    ['COMPOSE', ({ composeProject }) => (composeProject ? [composeProject] : [])],
    ['BRANCH', ({ branch, name }) => (branch && branch !== name ? [branch] : [])],
    ['PATH', ({ path }) => [shortPath(path)]],
  ];
  const used = columns.filter(([, cell]) => worktrees.some((info) => cell(info).length > 0));
  const oneLine = (lines: string[]): string | string[] =>
    terminal.columns === Infinity ? lines.join(',') || '-' : lines;
  const render = (count: number): string[] => {
    const shown = used.slice(0, count);
    return table(terminal, [
      shown.map(([title]) => dim(title)),
      ...worktrees.map((info) => shown.map(([, cell]) => oneLine(cell(info)))),
    ]);
  };
  // A narrow terminal loses the last columns rather than the alignment.
  let count = used.length;
  while (count > 3 && render(count).some((line) => terminal.width(line.trimEnd()) > terminal.columns))
    count--;
  return [
    ...(worktrees.length > 0 ? render(count) : ['No worktrees yet. Make one with: wt-env new NAME']),
    ...spares.map(({ count: trees, manager, directory }) =>
      dim(`${counted(trees, `spare ${manager} tree`)}${directory === '.' ? '' : ` for ${directory}`}`),
    ),
    ...(worktrees.some(({ state }) => state === 'orphaned')
      ? ['To reclaim what the orphans hold, run: wt-env gc']
      : []),
    ...unreadable.flatMap((problem) => failureLines(terminal, problem, false)),
  ];
}

export function statusLines(
  terminal: Terminal,
  { worktree, shared, start, listening, containers, checks }: StatusReport,
): string[] {
  if (worktree === null) return ['This is the main checkout. To see its worktrees, run: wt-env ls'];
  const { bold, dim, green, red, cyan } = terminal.paint;
  const holderOf = (port: number | null): string => {
    const holder = listening[port ?? ''];
    return holder === undefined
      ? dim('not listening')
      : green('listening') + (holder ? ` (${holder.name}, pid ${holder.pid})` : '');
  };
  const standingOf = (name: string | null): string => {
    const check = checks.find(
      ({ kind, label }) => kind === 'database' && (label === name || label === `Redis database ${name}`),
    );
    return check === undefined ? dim('in the stack') : (check.state === 'ok' ? green : red)(check.state);
  };
  const faults = checks.filter(({ state }) => state !== 'ok');
  const describe = ({ label, state, detail }: Check): string => detail ?? `${label} is ${state}`;
  return [
    `${bold(worktree.name)} is ${stateOf(terminal, worktree)}.`,
    ...labelledRows(terminal, [
      ['path', [shortPath(worktree.path)]],
      ['branch', [worktree.branch ?? dim('none')]],
      ['url', worktree.urls.map(cyan)],
      [
        'ports',
        table(
          terminal,
          Object.entries(worktree.ports).map(([name, port]) => [name, String(port), holderOf(port)]),
        ),
      ],
      [
        'databases',
        table(
          terminal,
          Object.entries(worktree.databases).map(([variable, name]) => [
            variable,
            name ?? '',
            standingOf(name),
          ]),
        ),
      ],
      [
        'compose',
        [
          worktree.composeProject ?? [],
          table(
            terminal,
            containers.map(({ service, status }) => [service, status]),
          ),
        ].flat(),
      ],
      ['start', start],
    ]),
    ...sharedLines(terminal, shared),
    ...(faults.length > 0
      ? hanging(terminal, `${red('!')} `, listed([...new Set(faults.map(describe))]))
      : []),
    ...(faults.length > 0 || worktree.state !== 'ready' ? ['Run: wt-env up'] : []),
  ];
}
