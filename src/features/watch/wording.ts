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

function changeFor({ kind, port, target: { own, variable, place } }: Sighting): string {
  if (own) {
    const instead = /^\d+$/.test(own) ? `${kind === 'database' ? 'number' : 'port'} ${own}` : own;
    return `Make ${place ?? 'it'} use ${instead}${variable ? `, by reading ${variable}` : ''}`;
  }
  if (!place) return `Make it use this worktree's own ${kind === 'database' ? 'database' : 'port'}`;
  const example = kind === 'database' ? 'DATABASE_URL' : `APP_PORT=${port}`;
  return `Make ${place} read a variable of the main checkout's .env, such as ${example}, run \`wt-env up\``;
}

/** How the user can say that it is meant, if they can. */
function waysToShare({ kind, port, target: { checkout, label, place } }: Sighting): string[] {
  const entry = label
    ? `databases: { ${label}: shared }`
    : kind !== 'database' && `ports: { ${port}: shared }`;
  return [
    ...(entry && checkout === null ? [`put \`${entry}\` in worktree.env.yaml`] : []),
    ...(!entry && place ? ['add a `wt-env: shared` comment to that line'] : []),
    ...(port && kind !== 'listens' ? [`use \`wt-env run --shared ${port}\``] : []),
  ];
}

function fixFor(sighting: Sighting): string {
  const ways = waysToShare(sighting).join(', or ');
  return `${changeFor(sighting)}, and start it again under \`wt-env run\`.${ways && ` If it is meant, ${ways}.`}`;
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
