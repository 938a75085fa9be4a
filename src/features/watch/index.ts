import { setTimeout as sleep } from 'node:timers/promises';
import type { Journal } from '../../journal/journal.ts';
import type { WatchReport } from '../../shared/reports.ts';
import type { Listing, ProcessInfo } from '../../system/platform/types.ts';
import { platform } from '../../system/platform.ts';
import type { Table } from '../redirect/table.ts';
import { readTable } from '../redirect/table-file.ts';
import { type Seen, sightDatabases } from './databases.ts';
import { sightFiles } from './files.ts';
import { sightPorts } from './ports.ts';
import { findSuspects, type Suspect } from './suspects.ts';
import { findingOf, type Sighting } from './wording.ts';

/** Longer than a probe holds a port, or a client takes to log in and choose its database. */
const SECOND_LOOK_MS = 300;
const WITHOUT_LSOF = "The worktree's processes are not checked: `lsof` is missing or refused.";
const WITHOUT_PS = 'Processes that were started outside this sandbox are not checked: `ps` is refused.';

async function look(
  journal: Journal,
  table: Table,
  suspects: Map<number, Suspect>,
  signal: AbortSignal | undefined,
): Promise<Seen> {
  const pids = [...suspects.keys()];
  const [{ found, without }, files] = await Promise.all([
    platform.tcpSockets(pids),
    sightFiles(journal, pids),
  ]);
  if (without) return { sightings: [], unknown: [WITHOUT_LSOF] };
  const [ports, servers] = await Promise.all([
    sightPorts(journal, table, suspects, found),
    sightDatabases(journal, table, suspects, found, signal),
  ]);
  return {
    sightings: [...ports, ...servers.flatMap(({ sightings }) => sightings), ...files],
    unknown: servers.flatMap(({ unknown }) => unknown),
  };
}

const keyOf = ({ kind, what, port, isOneOf = false }: Sighting): string =>
  `${kind} ${what} ${port} ${isOneOf}`;

/** Leaves out what may have been a passing state, unless the second look has it too. */
function confirmed(first: Sighting[], second: Sighting[]): Sighting[] {
  const again = new Set(second.flatMap((one) => one.restsOn?.map((id) => `${keyOf(one)} ${id}`) ?? []));
  return first.filter((one) => one.restsOn?.every((id) => again.has(`${keyOf(one)} ${id}`)) ?? true);
}

/** Names the worktree's processes that have reached another checkout's port, server or database. It changes nothing. */
export async function watchWorktree(
  journal: Journal,
  signal: AbortSignal | undefined,
  listed?: Listing<ProcessInfo>,
): Promise<WatchReport> {
  const table = readTable(journal.worktree.id);
  if (!table) return { findings: [], unknown: [] };
  const { found, without } = listed ?? (await platform.processes());
  const all = await findSuspects(journal.worktree, found);
  const unseen = all ? (without ? [WITHOUT_PS] : []) : [WITHOUT_LSOF];
  if (!all?.length) return { findings: [], unknown: unseen };

  const suspects = new Map(all.map((suspect) => [suspect.pid, suspect]));
  let { sightings, unknown } = await look(journal, table, suspects, signal);
  if (sightings.some(({ restsOn }) => restsOn)) {
    await sleep(SECOND_LOOK_MS, undefined, { signal });
    const second = await look(journal, table, suspects, signal);
    [sightings, unknown] = [confirmed(sightings, second.sightings), second.unknown];
  }
  // A server's workers, and a pool's connections, make one finding.
  const findings = [...new Map(sightings.map((one) => [keyOf(one), one]))].map(([key, sighting]) => {
    const pids = new Set(sightings.flatMap((one) => (keyOf(one) === key ? one.pids : [])));
    const processes = all.filter(({ pid }) => pids.has(pid)).map(({ pid, name }) => ({ pid, name }));
    return findingOf(sighting, processes);
  });
  return { findings, unknown: [...unseen, ...unknown] };
}
