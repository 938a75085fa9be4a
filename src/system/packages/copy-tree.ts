import { mkdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { WtEnvError } from '../../shared/errors.ts';
import type { Install } from '../../shared/installs.ts';
import { type ExecOptions, exec } from '../exec.ts';
import { listIfPresent } from '../files.ts';
import { isGenerated, STORES, treeDirectories } from './layout.ts';

export interface CopyOptions extends Pick<ExecOptions, 'signal' | 'env'> {
  onProgress?: (done: number, total: number) => void;
}

// `cp` is twice as fast as Node's own copy, and the only way to clone on macOS. `-a` would cost five more
// system calls a file, and keep hard links.
const CP_FLAGS = ['-RP', process.platform === 'darwin' ? '-c' : '--reflink=auto'];
const COPIERS = Math.min(8, Math.max(2, availableParallelism()));
const LARGEST_BATCH = 200;

interface Batch {
  directory: string;
  names: string[];
}

function batchesOf(base: string, directory: string): Batch[] {
  const entries = listIfPresent(join(base, directory)).filter((name) => !isGenerated(name));
  const names = entries.filter((name) => !STORES.includes(name));
  // Packages differ a thousandfold in size, so each copier takes several small batches.
  const size = Math.min(LARGEST_BATCH, Math.max(16, Math.ceil(names.length / (COPIERS * 4))));
  return [
    ...entries
      .filter((name) => STORES.includes(name))
      .flatMap((store) => batchesOf(base, join(directory, store))),
    ...Array.from({ length: Math.ceil(names.length / size) }, (_, index) => ({
      directory,
      names: names.slice(index * size, (index + 1) * size),
    })),
  ];
}

/** Copies a tree without its caches, in parallel, with reflinks where the filesystem has them. */
export async function copyTree(
  from: string,
  to: string,
  install: Install,
  { onProgress, ...options }: CopyOptions,
): Promise<void> {
  const queue = treeDirectories(from, install).flatMap((directory) => batchesOf(from, directory));
  // Yarn 1 copies again every file whose time is not its cache's.
  const flags = install.manager === 'yarn-classic' ? [...CP_FLAGS, '-p'] : CP_FLAGS;
  const total = queue.length;
  let done = 0;
  const copier = async (): Promise<void> => {
    for (let batch = queue.shift(); batch; batch = queue.shift()) {
      const target = join(to, batch.directory);
      mkdirSync(target, { recursive: true });
      const cwd = join(from, batch.directory);
      const { status, stderr } = await exec('cp', [...flags, '--', ...batch.names, target], {
        ...options,
        cwd,
      });
      if (status !== 0) throw new WtEnvError(`Cannot copy ${cwd}: ${stderr.split('\n', 1)[0]}`);
      onProgress?.(++done, total);
    }
  };
  const copiers = Array.from({ length: COPIERS }, copier);
  try {
    await Promise.all(copiers);
  } finally {
    queue.length = 0;
    await Promise.allSettled(copiers);
  }
}
