import { join } from 'node:path';
import { composeCompanions } from '../../config/compose-files.ts';
import { findCopies } from '../../config/detect-copies.ts';
import { findIncluded } from '../../config/detect-includes.ts';
import type { Config, FileToCopy } from '../../config/types.ts';
import type { InstallFacts } from '../../shared/installs.ts';
import type { Notice } from '../../shared/notices.ts';
import { isWithin } from '../../shared/paths.ts';
import { lstatIfPresent } from '../../system/files.ts';
import type { Listings } from './listings.ts';

export interface FileFacts {
  included: Map<string, string>;
  copies: FileToCopy[];
  uploads: string[];
  notices: Notice[];
}

const UPLOADS = /(?:^|\/)(?:uploads?|media|storage|attachments)\/$/;

/** Finds the main checkout's ignored files that the worktree is to get. */
export async function lookAtFiles(
  { root, source }: { root: string; source: string },
  config: Config,
  listings: Listings,
  installs: InstallFacts[],
  composeFiles: string[],
): Promise<FileFacts> {
  const { tracked } = listings;
  // A copied dependency tree may be stale, or lead back to the main checkout's code.
  const provided = new Set([
    ...config.symlink,
    ...(config.install === false ? [] : installs.flatMap(({ outputs }) => outputs)),
  ]);
  const mayEnter = (directory: string): boolean =>
    !provided.has(directory) && !lstatIfPresent(join(source, directory, 'pyvenv.cfg'));
  const included = await findIncluded(source, listings.ignoredInSource, config.include, mayEnter);
  if (config.compose && config.include === undefined) {
    for (const path of composeCompanions(root, source, composeFiles, listings.ignoredInSource))
      included.set(path, '');
  }
  const isLinked = (path: string): boolean => config.symlink.some((link) => isWithin(link, path));
  const copies = findCopies(
    root,
    source,
    [...included.keys()].filter((path) => !isLinked(path)),
    tracked,
  );

  const isBrought = (directory: string): boolean =>
    copies.some(({ path }) => path.startsWith(directory)) || isLinked(directory.slice(0, -1));
  const uploads = listings.ignoredInSource.filter(
    (path) => UPLOADS.test(path) && !isBrought(path) && !lstatIfPresent(join(root, path)),
  );
  return { included, copies, uploads, notices: [] };
}
