import { basename } from 'node:path';
import type { CheckoutActivity, ListReport, WorktreeInfo } from '../shared/reports.ts';
import { describeStale } from '../shared/stale.ts';
import { shortPath, stateOf } from './listings.ts';
import { failureLines, labelledRows } from './outcome.ts';
import { counted, hanging, type Terminal, table } from './terminal.ts';

/** A main checkout has no `info`. */
type Row = CheckoutActivity & { info: WorktreeInfo | undefined };
type Column = [title: string, cell: (row: Row) => string[]];

/** The report lists the worktrees in the same order twice. */
function rowsOf({ checkouts, worktrees }: ListReport): Row[] {
  let next = 0;
  return checkouts.map((checkout) => {
    const isWorktree = checkout.path !== checkout.repository;
    return { ...checkout, info: isWorktree ? worktrees[next++] : undefined };
  });
}

/** The ports that have neither a URL nor a variable: containers', and those that were claimed at first use. */
const unnamedPorts = ({ info }: Row): string[] =>
  Object.entries(info?.ports ?? {})
    .filter(([name, port]) => /:\d+$/.test(name) && !info?.urls.some((url) => url.endsWith(`:${port}`)))
    .map(([name, port]) => `${name}=${port}`);

/** Left out, from the last, when the terminal is too narrow. */
const OPTIONAL_COLUMNS: Column[] = [
  ['BRANCH', ({ branch, name }) => (branch && branch !== name ? [branch] : [])],
  ['PATH', ({ path }) => [shortPath(path)]],
];

/** Its folder's name, or its path when another repository has that name too. */
function repositoryColumn(rows: Row[]): Column {
  const paths = [...new Set(rows.map(({ repository }) => repository))];
  const isClear = (path: string): boolean =>
    paths.every((other) => other === path || basename(other) !== basename(path));
  return [
    'REPOSITORY',
    ({ repository }) => [isClear(repository) ? basename(repository) : shortPath(repository)],
  ];
}

function resourceColumns({ paint: { green, yellow } }: Terminal, { containers }: ListReport): Column[] {
  const stackOf = (project: string): string => {
    const { running, total } = containers[project] ?? {};
    return total ? `${project} ${(running === total ? green : yellow)(`${running}/${total} up`)}` : project;
  };
  const urlsOf = ({ apps }: Row): string[] =>
    apps.map(({ name, url, listening }) => `${name} ${url}${listening ? ` ${green('up')}` : ''}`);
  return [
    ['URL', urlsOf],
    ['PORTS', unnamedPorts],
    ['DATABASES', ({ info }) => [...new Set(Object.values(info?.databases ?? {}).map(String))]],
    ['COMPOSE', ({ info }) => (info?.composeProject ? [stackOf(info.composeProject)] : [])],
  ];
}

/** A table where one fits; else a few lines a checkout, so that no resource is ever left out. */
function checkoutLines(terminal: Terminal, report: ListReport, withRepository: boolean): string[] {
  const { bold, dim, green } = terminal.paint;
  const rows = rowsOf(report);
  const resources = resourceColumns(terminal, report);
  const heads: Column[] = [
    ...(withRepository ? [repositoryColumn(rows)] : []),
    ['NAME', ({ name }) => [bold(name)]],
    [
      'STATE',
      ({ info, started }) => [
        (info ? stateOf(terminal, info) : dim('main')) + (started ? `,${green('started')}` : ''),
      ],
    ],
  ];
  const oneLine = (lines: string[]): string | string[] =>
    terminal.columns === Infinity ? lines.join(',') || '-' : lines;
  for (const count of [2, 1, 0]) {
    const shown = [...heads, ...resources, ...OPTIONAL_COLUMNS.slice(0, count)].filter(([, cell]) =>
      rows.some((row) => cell(row).length > 0),
    );
    const lines = table(terminal, [
      shown.map(([title]) => dim(title)),
      ...rows.map((row) => shown.map(([, cell]) => oneLine(cell(row)))),
    ]);
    if (lines.every((line) => terminal.width(line.trimEnd()) <= terminal.columns)) return lines;
  }
  return rows.flatMap((row) => [
    heads.flatMap(([, cell]) => cell(row)).join('  '),
    ...labelledRows(
      terminal,
      Object.fromEntries(resources.map(([title, cell]) => [title.toLowerCase(), cell(row)])),
    ),
  ]);
}

function staleLines(terminal: Terminal, { name, stale = [] }: WorktreeInfo): string[] {
  return stale.length > 0
    ? hanging(terminal, '', `${name} needs \`wt-env up\`: ${stale.map(describeStale).join('; ')}.`)
    : [];
}

const spareLine = ({ count, manager, directory }: ListReport['spares'][number]): string =>
  counted(count, `spare ${manager} tree`) + (directory === '.' ? '' : ` for ${directory}`);

export function listLines(terminal: Terminal, report: ListReport, { all = false } = {}): string[] {
  const { worktrees, checkouts, spares, unreadable } = report;
  return [
    ...(checkouts.length > 0 ? checkoutLines(terminal, report, all) : []),
    ...(worktrees.length > 0 ? [] : ['No worktrees yet. Make one with: wt-env new NAME']),
    ...worktrees.flatMap((info) => staleLines(terminal, info)),
    ...spares.map(spareLine).map(terminal.paint.dim),
    ...(worktrees.some(({ state }) => state === 'orphaned')
      ? [
          'If an orphan was only moved, run: git worktree repair NEW_PATH',
          'To reclaim what the orphans hold, run: wt-env gc',
        ]
      : []),
    ...unreadable.flatMap((problem) => failureLines(terminal, problem, false)),
  ];
}
