import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../../../shared/digest.ts';
import { ancestorsOf } from '../../../shared/paths.ts';
import { lstatIfPresent, readJson } from '../../../system/files.ts';
import { writeAtomic } from '../../../system/landing.ts';
import { withPrivateParent } from '../../../system/state.ts';
import { type AnyInstall, installName } from '../installs.ts';
import { mainDirectory } from './layout.ts';
import { isMisplaced } from './misplaced.ts';
import { rulesOf } from './verify.ts';

/** An install's progress, which its `dependencies` and `install` effects share. It is written before each change. */
export interface Ledger extends Ownership {
  /**
   * `placing`: a tree is being moved in, and may be half there. The next three say what is left to run: a full
   * `install`, the manager's command to fix an incomplete tree (`mend`), or only the project's `scripts`.
   */
  stage: 'placing' | 'install' | 'mend' | 'scripts' | 'done';
  /** The install's fingerprint, with its command if it has one. */
  inputs: string;
  /** The process that wrote this. Between two processes, anyone may have changed the tree. */
  pid: number;
  /** When wt-env last changed the tree, or 0. What changed later is the user's work. */
  installedAt: number;
  /** An output whose absence means that the work has to be done again. */
  expected?: string | undefined;
  /** The tree's key files (see `keyFilesOf`) when the work was done. If one is gone, the tree is damaged. */
  landmarks?: string[] | undefined;
}

/** Without `installedAt`, the time of writing counts. */
export type LedgerEntry = Omit<Ledger, 'inputs' | 'pid' | 'landmarks' | 'installedAt'> & {
  installedAt?: number;
};

/** An install that was killed recorded no end. Files written this soon after its start count as its own. */
const KILLED_INSTALL_MS = 5 * 60 * 1000;

const inputsOf = (install: AnyInstall): string =>
  'command' in install ? digest(install.command + install.fingerprint) : install.fingerprint;

function ledgerPath(adminDir: string, install: AnyInstall): string {
  return join(adminDir, `install-${digest(installName(install))}.json`);
}

export function readLedger(adminDir: string, install: AnyInstall): Ledger | undefined {
  const path = ledgerPath(adminDir, install);
  const ledger = readJson<Ledger>(path);
  if (!ledger || ledger.installedAt !== undefined) return ledger;
  const writtenAt = lstatIfPresent(path)?.mtimeMs ?? 0;
  return { ...ledger, installedAt: writtenAt + (ledger.stage === 'install' ? KILLED_INSTALL_MS : 0) };
}

export function writeLedger(
  { root, adminDir }: { root: string; adminDir: string },
  install: AnyInstall,
  ledger: LedgerEntry,
): void {
  const isTree =
    ledger.stage === 'done' && 'manager' in install && ledger.expected === mainDirectory(install);
  const landmarks = isTree ? rulesOf(install).keyFilesOf(root, install) : undefined;
  const stored = { ...ledger, inputs: inputsOf(install), pid: process.pid, landmarks };
  writeAtomic(withPrivateParent(ledgerPath(adminDir, install)), JSON.stringify(stored));
}

export function removeLedger(adminDir: string, install: AnyInstall): void {
  rmSync(ledgerPath(adminDir, install), { force: true });
}

/** Whether the ledger is for these inputs, and what it describes is still there. */
export function isCurrent(root: string, install: AnyInstall, ledger: Ledger | undefined): boolean {
  if (ledger?.inputs !== inputsOf(install) || ledger.stage === 'placing') return false;
  return !ledger.expected || (existsSync(join(root, ledger.expected)) && !isMisplaced(root, install));
}

/** Whether a package has gone from a tree that is otherwise current. */
export function isDamaged(root: string, install: AnyInstall, ledger: Ledger | undefined): boolean {
  return (
    ledger?.inputs === inputsOf(install) &&
    (ledger.landmarks ?? []).some((path) => !existsSync(`${root}/${path}`))
  );
}

/** What `down` may remove. */
interface Ownership {
  /** The outputs that were not there before us. */
  made: string[];
  /** Their parent directories that were not there either, outermost first. */
  parents: string[];
}

export const NOTHING_OWNED: Ownership = { made: [], parents: [] };

/** Adds the outputs that are absent now, just before something may create them. */
export function withAbsent(root: string, { made, parents }: Ownership, outputs: string[]): Ownership {
  const add = (known: string[], paths: string[]): string[] => [
    ...new Set([...known, ...paths.filter((path) => !lstatIfPresent(join(root, path)))]),
  ];
  return { made: add(made, outputs), parents: add(parents, outputs.flatMap(ancestorsOf)) };
}

/**
 * Forgets the outputs that the install did not create after all, so that a `.venv` or `vendor` which the user makes
 * later stays. A workspace's `node_modules` may appear with its first cache, and is part of the tree.
 */
export function withoutAbsent(root: string, { made, parents }: Ownership): Ownership {
  const isOurs = (path: string): boolean =>
    path.endsWith('/node_modules') || !!lstatIfPresent(join(root, path));
  return { made: made.filter(isOurs), parents: parents.filter(isOurs) };
}
