import { listed } from './listed.ts';
import type { StaleReason } from './reports.ts';

/** Why a worktree is stale, as a few words: "package-lock.json changed". */
export function describeStale({ kind, files }: StaleReason): string {
  const names = listed(files);
  if (kind === 'main-files') return `the main checkout's ${names} changed`;
  if (kind === 'migrations') return `the migrations in ${names} changed`;
  return kind === 'values' ? `${names} lost this worktree's values` : `${names} changed`;
}
