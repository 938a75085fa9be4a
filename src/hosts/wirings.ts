import { join } from 'node:path';
import { lstatIfPresent } from '../system/files.ts';
import { portableCommand } from './editing/templates.ts';
import { gitWirings } from './git.ts';
import type { Host } from './names.ts';
import { HOST_TABLE, wherePresent } from './table.ts';
import type { Site, Wiring } from './types.ts';

export function isUsed(host: Host, { root }: Site): boolean {
  if (host === 'git') return true;
  const { files, signs } = HOST_TABLE[host];
  return [...files, ...signs].some((path) => lstatIfPresent(join(root, path)));
}

/** The files that wire a host, the chief one first. `create` is Claude Code's `--create`. */
export async function wiringsOf(host: Host, site: Site, create = false): Promise<Wiring[]> {
  if (host === 'git') return gitWirings(site);
  const { files, override, template, fit, asItem, mainVariable } = HOST_TABLE[host];
  const present = (path: string | undefined): string | undefined =>
    path && lstatIfPresent(join(site.root, path)) && path;
  const file = join(site.root, files.find(present) ?? files[0]);
  const wiring = {
    file,
    template,
    values: { WT_ENV: portableCommand(mainVariable) },
    committed: true,
    fit,
    asItem,
  };
  if (host === 'claude') {
    const exclude = join(site.commonDir, 'info/exclude');
    return [
      {
        ...wiring,
        committed: false,
        fit: (entry) => (create || !/^Worktree/.test(`${entry.path[1]}`) ? [entry] : []),
      },
      { file: exclude, template: 'claude-exclude', committed: false, isAuxiliary: true },
    ];
  }
  const personal = present(override);
  if (!personal) return [wiring];
  const fitPersonal: Wiring['fit'] = (entry, settings) => wherePresent(entry, settings, [entry.path]);
  return [wiring, { ...wiring, file: join(site.root, personal), committed: false, fit: fitPersonal }];
}
