import { homedir } from 'node:os';
import { listed } from '../shared/listed.ts';
import type { Check, ListReport, StatusReport, WorktreeInfo } from '../shared/reports.ts';
import { describeStale } from '../shared/stale.ts';
import { failureLines, labelledRows, sharedLines } from './outcome.ts';
import { counted, hanging, type Terminal, table } from './terminal.ts';

function stateOf({ paint }: Terminal, { state }: WorktreeInfo): string {
  return {
    ready: paint.green,
    stale: paint.yellow,
    partial: paint.yellow,
    unprovisioned: paint.dim,
    orphaned: paint.red,
  }[state](state);
}

const shortPath = (path: string): string =>
  path.startsWith(`${homedir()}/`) ? `~${path.slice(homedir().length)}` : path;

type Column = [title: string, cell: (info: WorktreeInfo) => string[]];

/** The ports that have neither a URL nor a variable: containers', and those that were claimed at first use. */
const unnamedPorts = ({ ports, urls }: WorktreeInfo): string[] =>
  Object.entries(ports)
    .filter(([name, port]) => /:\d+$/.test(name) && !urls.some((url) => url.endsWith(`:${port}`)))
    .map(([name, port]) => `${name}=${port}`);

/** Left out, from the last, when the terminal is too narrow. */
const OPTIONAL_COLUMNS: Column[] = [
  ['BRANCH', ({ branch, name }) => (branch && branch !== name ? [branch] : [])],
  ['PATH', ({ path }) => [shortPath(path)]],
];

/** A table where one fits; else a few lines a worktree, so that no resource is ever left out. */
function worktreeLines(terminal: Terminal, { worktrees, listening, containers }: ListReport): string[] {
  const { bold, dim, green, yellow } = terminal.paint;
  const urlOf = (url: string): string =>
    listening.includes(Number(url.split(':').at(-1))) ? `${url} ${green('up')}` : url;
  const stackOf = (project: string): string => {
    const { running, total } = containers[project] ?? {};
    return total ? `${project} ${(running === total ? green : yellow)(`${running}/${total} up`)}` : project;
  };
  const resources: Column[] = [
    ['URL', ({ urls }) => urls.map(urlOf)],
    ['PORTS', unnamedPorts],
    ['DATABASES', ({ databases }) => [...new Set(Object.values(databases).map(String))]],
    ['COMPOSE', ({ composeProject }) => (composeProject ? [stackOf(composeProject)] : [])],
  ];
  const heads: Column[] = [
    ['NAME', ({ name }) => [bold(name)]],
    ['STATE', (info) => [stateOf(terminal, info)]],
  ];
  const oneLine = (lines: string[]): string | string[] =>
    terminal.columns === Infinity ? lines.join(',') || '-' : lines;
  const tables = [2, 1, 0].map((count) => {
    const shown = [...heads, ...resources, ...OPTIONAL_COLUMNS.slice(0, count)].filter(([, cell]) =>
      worktrees.some((info) => cell(info).length > 0),
    );
    return table(terminal, [
      shown.map(([title]) => dim(title)),
      ...worktrees.map((info) => shown.map(([, cell]) => oneLine(cell(info)))),
    ]);
  });
  return (
    tables.find((lines) => lines.every((line) => terminal.width(line.trimEnd()) <= terminal.columns)) ??
    worktrees.flatMap((info) => [
      `${bold(info.name)}  ${stateOf(terminal, info)}`,
      ...labelledRows(
        terminal,
        Object.fromEntries(resources.map(([title, cell]) => [title.toLowerCase(), cell(info)])),
      ),
    ])
  );
}

const spareLine = ({ count, manager, directory }: ListReport['spares'][number]): string =>
  counted(count, `spare ${manager} tree`) + (directory === '.' ? '' : ` for ${directory}`);

export function listLines(terminal: Terminal, report: ListReport): string[] {
  const { worktrees, spares, unreadable } = report;
  return [
    ...(worktrees.length > 0
      ? worktreeLines(terminal, report)
      : ['No worktrees yet. Make one with: wt-env new NAME']),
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
      : green('listening') + (holder ? `: pid ${holder.pid}, ${holder.name}` : '');
  };
  const healthOf = (name: string | null): string => {
    const check = checks.find(
      ({ kind, label }) =>
        ['database', 'redis-server'].includes(kind) &&
        [name, `Redis database ${name}`, `Redis at ${name}`].includes(label),
    );
    return check === undefined ? dim('in the stack') : (check.state === 'ok' ? green : red)(check.state);
  };
  const services = containers.map(({ service, status }) => [service, status]);
  const faults = checks.filter(({ state }) => state !== 'ok');
  const describe = ({ label, state, detail }: Check): string => detail ?? `${label} is ${state}`;
  return [
    `${bold(worktree.name)} is ${stateOf(terminal, worktree)}.`,
    ...labelledRows(terminal, {
      why: (worktree.stale ?? []).map(describeStale),
      path: [shortPath(worktree.path)],
      branch: [worktree.branch ?? dim('none')],
      url: worktree.urls.map(cyan),
      ports: Object.entries(worktree.ports).map(([name, port]) => [name, String(port), holderOf(port)]),
      databases: Object.entries(worktree.databases).map(([key, name]) => [key, name ?? '', healthOf(name)]),
      compose: [worktree.composeProject ?? [], table(terminal, services)].flat(),
      start,
    }),
    ...sharedLines(terminal, shared),
    ...(faults.length > 0
      ? hanging(terminal, `${red('!')} `, listed([...new Set(faults.map(describe))]))
      : []),
    ...(faults.length > 0 || worktree.state !== 'ready' ? ['Run: wt-env up'] : []),
  ];
}
