import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { PROJECT } from './sandbox.ts';

const NOBODY = 65534;
let listing: string;

/** Root passes every permission check, so tests of permissions run wt-env as another user. */
export function asOrdinaryUser(sandbox) {
  if (process.getuid() !== 0) return { takeOver() {}, wt: (checkout, args) => checkout.wt(args) };
  // That user may have no way into the project's own folder.
  const copy = sandbox.file('installed');
  mkdirSync(copy);
  listing ??= execFileSync('npm', ['ls', '--omit=dev', '--all', '--parseable'], {
    cwd: PROJECT,
    encoding: 'utf8',
  });
  const dependencies = listing
    .trim()
    .split('\n')
    .slice(1)
    .map((path) => relative(PROJECT, path));
  for (const path of ['dist', 'templates', 'package.json', ...dependencies])
    cpSync(join(PROJECT, path), join(copy, path), { recursive: true });
  // A Node that is linked against its own libraries, as conda's is, runs only from its place.
  const isReachable = spawnSync(process.execPath, ['-v'], { uid: NOBODY, gid: NOBODY }).status === 0;
  const node = isReachable ? process.execPath : join(copy, 'node');
  if (!isReachable) cpSync(process.execPath, node);
  sandbox.git('config', '--global', 'safe.directory', '*');
  return {
    takeOver: () => execFileSync('chown', ['-R', `${NOBODY}:${NOBODY}`, sandbox.path]),
    wt: (checkout, args) =>
      checkout.exec(node, [join(copy, 'dist/cli.js'), ...args], { uid: NOBODY, gid: NOBODY }),
  };
}
