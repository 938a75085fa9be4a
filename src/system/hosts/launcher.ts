import { rmSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { shellQuote } from '../../shared/shell-quote.ts';
import { writeAtomic } from '../landing.ts';
import { withPrivateParent } from '../state.ts';
import { renderTemplate, thisProgram } from './templates.ts';

const launcherFile = (commonDir: string): string => join(commonDir, 'wt-env/launch');

/** Keeps this machine's paths in git's own directory, where hooks find them and nobody commits them. */
export function writeLauncher(commonDir: string, cli: string): void {
  // Package managers, Docker and database clients are as likely to be missing from a host's PATH as wt-env.
  const directories = [dirname(process.execPath), ...(process.env.PATH ?? '').split(delimiter)].filter(
    (directory) => isAbsolute(directory) && !directory.includes('/node_modules/'),
  );
  const PATH = shellQuote([...new Set(directories)].join(delimiter));
  const script = renderTemplate('launch.sh', { ...thisProgram(cli), PATH });
  writeAtomic(withPrivateParent(launcherFile(commonDir)), script, 0o755);
}

export const removeLauncher = (commonDir: string): void => rmSync(launcherFile(commonDir), { force: true });
