import { isInside } from '../../shared/paths.ts';
import type { Change, StatusReport, UpReport } from '../../shared/reports.ts';
import { reportOf } from '../../shared/reports.ts';
import type { Finding } from '../../shared/setup-reports.ts';
import { shellQuote } from '../../shared/shell-quote.ts';
import { describeStale } from '../../shared/stale.ts';
import { PORT_FORWARDER } from '../../system/listeners.ts';
import { platform } from '../../system/platform.ts';
import { status } from '../status.ts';
import { up } from '../up.ts';
import { fault, fromNotice, fromProblem, note } from './findings.ts';

/** The worktree's ports that another program holds. A server that runs in its directory or containers is its own. */
async function takenPorts(root: string, { listening, containers }: StatusReport): Promise<Finding[]> {
  const hasContainers = containers.some(({ state }) => state === 'running');
  const findings: Finding[] = [];
  const pids = Object.values(listening).flatMap((holder) => holder?.pid ?? []);
  const directories = await platform.openPaths([process.pid, ...pids], 'cwd');
  // If even this process's working directory is hidden, those of the others prove nothing.
  if (!directories.has(process.pid)) return [];
  for (const [port, holder] of Object.entries(listening)) {
    if (hasContainers && (holder === null || PORT_FORWARDER.test(holder.name))) continue;
    // A sandbox hides the worktree's own server too, when that was started outside it.
    if (holder === null && (await platform.processes()).without) continue;
    const directory = holder && directories.get(holder.pid);
    if (directory && isInside(root, directory)) continue;
    const more = holder ? { detail: `${holder.name}, pid ${holder.pid}`, command: `kill ${holder.pid}` } : {};
    findings.push(fault('port-taken', port, more));
  }
  return findings;
}

/** What a real `up` would still do is what has gone missing or stale. */
function pending({ changes }: UpReport, { checks, worktree }: StatusReport, command: string): Finding[] {
  const isDropped = ({ kind, label }: Change): boolean =>
    kind === 'database' && checks.some((check) => check.label === label && check.state === 'missing');
  const isOverride = ({ kind }: Change): boolean => kind === 'compose-file';
  const others = changes.filter((change) => !isDropped(change) && !isOverride(change));
  const steps = [...new Set(others.map(({ step }) => step))];
  const detail = worktree?.stale?.map(describeStale).join('; ');
  const isBehind = steps.length > 0 || (detail !== undefined && changes.length === 0);
  return [
    ...changes.filter(isDropped).map(({ label }) => fault('missing-database', label, { command })),
    ...(changes.some(isOverride) ? [fault('stale-override', 'compose', { command })] : []),
    ...(isBehind ? [fault('out-of-date', steps.join(', '), { command, ...(detail && { detail }) })] : []),
  ];
}

/** `isCurrent`: the command was typed in this worktree. Otherwise what all worktrees have in common is left out. */
export async function examineWorktree(
  root: string,
  isCurrent: boolean,
  signal: AbortSignal | undefined,
): Promise<Finding[]> {
  const command = isCurrent ? 'wt-env up' : `wt-env up ${shellQuote(root)}`;
  const live = await status({ cwd: root, signal });
  const isUnprovisioned = live.worktree?.state === 'unprovisioned';
  const unprovisioned = (isCurrent ? fault : note)('unprovisioned', root, { command });
  if (isUnprovisioned && !isCurrent) return [unprovisioned];
  const plan = await reportOf(up({ cwd: root, dryRun: true, signal }));
  const notices = [...plan.shared, ...plan.warnings].filter(
    ({ kind }) => isCurrent || kind === 'edited-by-hand',
  );
  return [
    ...plan.failures.map(fromProblem),
    ...(isUnprovisioned ? [unprovisioned] : pending(plan, live, command)),
    ...(await takenPorts(root, live)),
    ...live.watch.findings.map((watch) => fault('watch', watch.message, { hint: watch.hint, watch })),
    ...live.watch.unknown.map((sentence) => note('watch-unknown', sentence)),
    ...notices.map(fromNotice),
  ];
}
