import { rmSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { digest } from '../../shared/digest.ts';
import { AGAIN } from '../../shared/errors.ts';
import { listIfPresent, removeEmptyDirectories } from '../../system/files.ts';
import { writeAtomic } from '../../system/landing.ts';
import { readStored, withPrivateParent } from '../../system/state.ts';
import type { Host } from '../index.ts';

/** What a file was before its hooks went in. Text alone cannot tell, say, `{}` from no file at all. */
export interface Receipt {
  host: Host;
  file: string;
  /** Base64; `null` when there was no file. */
  before: string | null;
  /** The digest of the file as we left it. */
  after: string;
  /** How many of the directories above it we created. */
  madeDirectories: number;
}

const folderOf = (commonDir: string): string => join(commonDir, 'wt-env/hooks');
// Relative paths outlive a move of the repository.
const receiptFile = (commonDir: string, file: string): string =>
  join(folderOf(commonDir), `${digest(relative(commonDir, file))}.json`);

export function readReceipts(commonDir: string): Receipt[] {
  return listIfPresent(folderOf(commonDir))
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => readStored<Receipt>(join(folderOf(commonDir), name), `Delete it, ${AGAIN}`) ?? [])
    .map((receipt) => ({ ...receipt, file: resolve(commonDir, receipt.file) }));
}

export function writeReceipt(commonDir: string, receipt: Receipt): void {
  const text = JSON.stringify({ ...receipt, file: relative(commonDir, receipt.file) });
  writeAtomic(withPrivateParent(receiptFile(commonDir, receipt.file)), text, 0o600);
}

export function removeReceipt(commonDir: string, file: string): void {
  rmSync(receiptFile(commonDir, file), { force: true });
  removeEmptyDirectories([folderOf(commonDir)]);
}
