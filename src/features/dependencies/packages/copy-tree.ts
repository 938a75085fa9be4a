import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { WtEnvError } from '../../../shared/errors.ts';
import { type ExecOptions, exec } from '../../../system/exec.ts';
import { EXACT_COPY, listIfPresent } from '../../../system/files.ts';
import { CP_CLONE_FLAG } from '../../../system/platform.ts';
import type { Install } from '../installs.ts';
import { isGenerated, STORES, treeDirectories } from './layout.ts';

export interface CopyOptions extends Pick<ExecOptions, 'signal' | 'env' | 'owner'> {
  onProgress?: (done: number, total: number) => void;
}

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

/**
 * Whether a clone on this disk changes its original's change time, which would make every package of the
 * source look edited. APFS does not document it, so a scratch file is tried.
 */
async function doesCloningTouchSource(directory: string, options: ExecOptions): Promise<boolean> {
  const probe = join(directory, '.wt-env-probe');
  mkdirSync(join(probe, 'copy'), { recursive: true });
  try {
    writeFileSync(join(probe, 'file'), 'probe');
    const before = lstatSync(join(probe, 'file')).ctimeMs;
    await exec('cp', ['-RP', CP_CLONE_FLAG, '--', 'file', join(probe, 'copy')], { ...options, cwd: probe });
    return lstatSync(join(probe, 'file')).ctimeMs !== before;
  } finally {
    rmSync(probe, { recursive: true, force: true });
  }
}

type Copy = (from: string, names: string[], to: string) => Promise<void>;

/** For a disk on which cloning is unsafe. Some versions of `cp` clone without being asked. */
const copyWithNode: Copy = async (from, names, to) => {
  await Promise.all(names.map((name) => cp(join(from, name), join(to, name), EXACT_COPY)));
};

/** `cp` is twice as fast as Node, and the only way to clone on macOS. `-a` would keep hard links. */
function copierWithCp(flags: string[], options: ExecOptions): Copy {
  let mayClone = true;
  return async function copy(cwd, names, to) {
    const clone = mayClone ? [CP_CLONE_FLAG] : [];
    const { status, stderr } = await exec('cp', [...flags, ...clone, '--', ...names, to], {
      ...options,
      cwd,
    });
    if (status === 0) return;
    if (clone.length === 0) throw new WtEnvError(`Cannot copy ${cwd}: ${stderr.split('\n', 1)[0]}`);
    // Apple's `cp -c` fails between volumes, and an older BusyBox has no such flag.
    mayClone = false;
    for (const name of names) rmSync(join(to, name), { recursive: true, force: true });
    await copy(cwd, names, to);
  };
}

/** Copies a tree without its caches, in parallel, with reflinks where the filesystem has them. */
export async function copyTree(
  from: string,
  to: string,
  install: Install,
  { onProgress, ...options }: CopyOptions,
): Promise<void> {
  const probing = doesCloningTouchSource(to, options);
  const queue = treeDirectories(from, install).flatMap((directory) => batchesOf(from, directory));
  // Yarn 1 copies again every file whose time is not its cache's.
  const flags = install.manager === 'yarn-classic' ? ['-RP', '-p'] : ['-RP'];
  const copy = (await probing) ? copyWithNode : copierWithCp(flags, options);
  const total = queue.length;
  let done = 0;
  const copier = async (): Promise<void> => {
    for (let batch = queue.shift(); batch; batch = queue.shift()) {
      options.signal?.throwIfAborted();
      const target = join(to, batch.directory);
      mkdirSync(target, { recursive: true });
      await copy(join(from, batch.directory), batch.names, target);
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
