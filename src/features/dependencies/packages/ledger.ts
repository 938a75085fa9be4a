import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../../../shared/digest.ts';
import { lstatIfPresent, readJson } from '../../../system/files.ts';
import { writeAtomic } from '../../../system/landing.ts';
import { withPrivateParent } from '../../../system/state.ts';
import { type CustomInstall, type Install, installName } from '../installs.ts';
import { landmarksOf, mainDirectory } from './layout.ts';
import { isMisplaced } from './misplaced.ts';
import type { Ownership } from './ownership.ts';

/** What the two effects of an install know between them. It is written before each change. */
export interface Ledger extends Ownership {
  /** `placing` is a move that may be half done. The next three say what is left to run. */
  stage: 'placing' | 'install' | 'mend' | 'scripts' | 'done';
  /** The install's fingerprint, with its command if it has one. */
  inputs: string;
  /** The process that wrote this. Between two processes, anyone may have changed the tree. */
  pid: number;
  /** When wt-env last changed the tree, or 0. What changed later is the user's work. */
  installedAt: number;
  /** An output whose absence means that the work has to be done again. */
  expected?: string | undefined;
  /** See `landmarksOf`: those that the tree had when the work was done. */
  landmarks?: string[] | undefined;
}

/** Without `installedAt`, the time of writing counts. */
export type LedgerEntry = Omit<Ledger, 'inputs' | 'pid' | 'landmarks' | 'installedAt'> & {
  installedAt?: number;
};

/** An install that was killed recorded no end. What it wrote in this time is not taken for the user's. */
const KILLED_INSTALL_MS = 5 * 60 * 1000;

const inputsOf = (install: Install | CustomInstall): string =>
  'command' in install ? digest(install.command + install.fingerprint) : install.fingerprint;

function ledgerPath(adminDir: string, install: Install | CustomInstall): string {
  return join(adminDir, `install-${digest(installName(install))}.json`);
}

export function readLedger(adminDir: string, install: Install | CustomInstall): Ledger | undefined {
  const path = ledgerPath(adminDir, install);
  const ledger = readJson<Ledger>(path);
  if (!ledger || ledger.installedAt !== undefined) return ledger;
  const writtenAt = lstatIfPresent(path)?.mtimeMs ?? 0;
  return { ...ledger, installedAt: writtenAt + (ledger.stage === 'install' ? KILLED_INSTALL_MS : 0) };
}

export function writeLedger(
  { root, adminDir }: { root: string; adminDir: string },
  install: Install | CustomInstall,
  ledger: LedgerEntry,
): void {
  const isTree =
    ledger.stage === 'done' && 'manager' in install && ledger.expected === mainDirectory(install);
  const landmarks = isTree ? landmarksOf(root, install) : undefined;
  const stored = { ...ledger, inputs: inputsOf(install), pid: process.pid, landmarks };
  writeAtomic(withPrivateParent(ledgerPath(adminDir, install)), JSON.stringify(stored));
}

export function removeLedger(adminDir: string, install: Install | CustomInstall): void {
  rmSync(ledgerPath(adminDir, install), { force: true });
}

/** Whether the ledger is for these inputs, and what it describes is still there. */
export function isCurrent(
  root: string,
  install: Install | CustomInstall,
  ledger: Ledger | undefined,
): boolean {
  if (ledger?.inputs !== inputsOf(install) || ledger.stage === 'placing') return false;
  return !ledger.expected || (existsSync(join(root, ledger.expected)) && !isMisplaced(root, install));
}

/** Whether a package has gone from a tree that is otherwise current. */
export function isDamaged(
  root: string,
  install: Install | CustomInstall,
  ledger: Ledger | undefined,
): boolean {
  return (
    ledger?.inputs === inputsOf(install) &&
    (ledger.landmarks ?? []).some((path) => !existsSync(`${root}/${path}`))
  );
}
