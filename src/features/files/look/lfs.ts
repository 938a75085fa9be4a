import { join } from 'node:path';
import { lstatIfPresent, readBytes } from '../../../system/files.ts';
import { splitNul, tryGit } from '../../../system/git/run.ts';

/** The Git LFS specification keeps a pointer below this size. */
const POINTER_BYTES = 1024;
const POINTER_START = 'version https://git-lfs.github.com/spec/';

/** The tracked files that hold a Git LFS pointer in place of their content. Only a project that uses LFS asks git. */
export async function findLfsPointers(root: string, tracked: string[]): Promise<string[]> {
  const usesLfs = tracked.some(
    (path) => path.endsWith('.gitattributes') && readBytes(join(root, path))?.includes('filter=lfs'),
  );
  if (!usesLfs) return [];
  const { stdout } = await tryGit(root, ['ls-files', '-z', '--', ':(attr:filter=lfs)']);
  return splitNul(stdout).filter((path) => {
    const size = lstatIfPresent(join(root, path))?.size ?? POINTER_BYTES;
    return size < POINTER_BYTES && readBytes(join(root, path))?.toString().startsWith(POINTER_START);
  });
}
