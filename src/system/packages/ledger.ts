import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type CustomInstall, type Install, installName } from '../../shared/installs.ts';
import { digest, writeAtomic } from '../files.ts';
import { withPrivateParent } from '../state.ts';
import { readJson } from './manifest.ts';

/** What the two effects of an install know between them. It is written before each change. */
export interface Ledger {
  /** The outputs that were not there before us, and so are ours to remove. */
  made: string[];
  /** Their parent directories that were not there either, outermost first. */
  parents: string[];
  /** `placing` is a move that may be half done. The next three say what is left to run. */
  stage: 'placing' | 'install' | 'mend' | 'scripts' | 'done';
  /** An output whose absence means that the work has to be done again. */
  expected?: string | undefined;
}

function ledgerPath(adminDir: string, install: Install | CustomInstall): string {
  return join(adminDir, `install-${digest(installName(install))}.json`);
}

export function readLedger(adminDir: string, install: Install | CustomInstall): Ledger | undefined {
  return readJson(ledgerPath(adminDir, install));
}

export function writeLedger(adminDir: string, install: Install | CustomInstall, ledger: Ledger): void {
  writeAtomic(withPrivateParent(ledgerPath(adminDir, install)), JSON.stringify(ledger));
}

export function removeLedger(adminDir: string, install: Install | CustomInstall): void {
  rmSync(ledgerPath(adminDir, install), { force: true });
}

export function isIntact(root: string, ledger: Ledger | undefined): ledger is Ledger {
  return ledger !== undefined && (!ledger.expected || existsSync(join(root, ledger.expected)));
}
