import { rmSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { isInside } from '../../shared/paths.ts';
import { shellQuote } from '../../shared/shell-quote.ts';
import { writeAtomic } from '../../system/landing.ts';
import { withoutRedirect } from '../../system/redirect-variables.ts';
import { withPrivateParent } from '../../system/state.ts';
import { renderTemplate, thisProgram } from './templates.ts';

const launcherFile = (commonDir: string): string => join(commonDir, 'wt-env/launch');

/** Keeps this machine's paths in git's own directory, where hooks find them and nobody commits them. */
export function writeLauncher(commonDir: string, cli: string): void {
  // Package managers, Docker and database clients are as likely to be missing from a host's PATH as wt-env.
  const directories = [
    ...(withoutRedirect(process.env).PATH ?? '').split(delimiter),
    dirname(process.execPath),
  ].filter((directory) => isAbsolute(directory) && !directory.includes('/node_modules/'));
  // These go before the host's PATH, whose /usr/bin has an old Ruby and Python. Those in the main checkout go last,
  // such as an active `.venv`.
  const own = directories.filter((directory) => isInside(dirname(commonDir), directory));
  const others = directories.filter((directory) => !own.includes(directory));
  const PATH = [...new Set(others.map(shellQuote)), '"$PATH"', ...new Set(own.map(shellQuote))].join(
    delimiter,
  );
  const script = renderTemplate('launch.sh', { ...thisProgram(cli), PATH });
  writeAtomic(withPrivateParent(launcherFile(commonDir)), script, 0o755);
}

export const removeLauncher = (commonDir: string): void => rmSync(launcherFile(commonDir), { force: true });
