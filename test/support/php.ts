import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { output } from './packages.ts';
import { findProgram, lacks } from './programs.ts';

export const lacksComposer = () =>
  lacks(findProgram('composer') && findProgram('zip'), 'Composer and zip (Debian: composer zip)');

export const COMPOSER_ENV = { COMPOSER_ALLOW_SUPERUSER: '1', COMPOSER_DISABLE_NETWORK: '1' };

/** Options for a command on a machine that has every program but this one. */
export function without(sandbox, program) {
  const folders = sandbox.env.PATH.split(delimiter).map((folder, index) => {
    if (!existsSync(join(folder, program))) return folder;
    const copy = sandbox.file(`without-${program}-${index}`);
    mkdirSync(copy);
    for (const name of readdirSync(folder).filter((other) => other !== program))
      symlinkSync(join(folder, name), join(copy, name));
    return copy;
  });
  return { env: { PATH: folders.join(delimiter) } };
}

/** A package in an archive, as an entry for `repositories`. */
export async function archived(sandbox, name, version, files, fields = {}) {
  const folder = sandbox.at(`archives/${name}-${version}`).write(files);
  await output(folder, 'zip', '-qr', `${folder.path}.zip`, '.');
  const dist = { type: 'zip', url: `${folder.path}.zip` };
  return { type: 'package', canonical: false, package: { name, version, dist, ...fields } };
}
