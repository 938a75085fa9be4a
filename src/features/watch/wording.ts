import { listed } from '../../shared/listed.ts';
import type { WatchFinding } from '../../shared/reports.ts';
import type { NamedProcess } from '../../system/platform/types.ts';
import type { Target } from './targets.ts';

/** What one look has seen. */
export interface Sighting extends Pick<WatchFinding, 'kind' | 'port' | 'database'> {
  /** What is reached, such as `database shop`. */
  what: string;
  target: Target;
  pids: number[];
  isOneOf?: boolean;
  /** For what may be a passing state: the sockets that a second look must find again. */
  restsOn?: string[] | undefined;
}

/** As in `puma (pid 12, 13), psql (pid 20)`. */
export function processList(processes: NamedProcess[]): string {
  const pidsOf = (name: string): string[] =>
    processes.flatMap((other) => (other.name === name ? String(other.pid) : []));
  const names = new Set(processes.map(({ name }) => name));
  return listed([...names].map((name) => `${name} (pid ${listed(pidsOf(name))})`));
}

function fixFor({ kind, port, target: { checkout, own, variable, label } }: Sighting): string {
  const instead = own && /^\d+$/.test(own) ? `${kind === 'database' ? 'number' : 'port'} ${own}` : own;
  const change = instead
    ? `Make it use ${instead}${variable ? `, by reading ${variable}` : ''}`
    : "Make it use this worktree's own";
  const restart = `${change}, and start it again under \`wt-env run\`.`;
  if (checkout !== null && kind !== 'server') return restart;
  const entry = label ? `databases: { ${label}: shared }` : `ports: { ${port}: shared }`;
  const once = kind !== 'listens' && port ? `, or use \`wt-env run --shared ${port}\`` : '';
  return label || port ? `${restart} If it is meant, put \`${entry}\` in worktree.env.yaml${once}.` : restart;
}

export function findingOf(sighting: Sighting, processes: NamedProcess[]): WatchFinding {
  const { kind, port, database, what, target } = sighting;
  const isOneOf = sighting.isOneOf && processes.length > 1;
  const [one, several] =
    kind === 'listens' ? ['listens on', 'listen on'] : ['is connected to', 'are connected to'];
  const who = `${isOneOf ? 'At least one of ' : ''}${processList(processes)}`;
  const whose = target.checkout === null ? "the main checkout's" : `the worktree ${target.checkout}'s`;
  return {
    kind,
    processes,
    ...(isOneOf && { isOneOf }),
    checkout: target.checkout,
    port,
    database,
    message: `${who} ${isOneOf || processes.length === 1 ? one : several} ${whose} ${what}.`,
    hint: fixFor(sighting),
  };
}
