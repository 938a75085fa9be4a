import { join } from 'node:path';
import { WtEnvError } from '../../shared/errors.ts';
import { exec } from '../exec.ts';
import { listIfPresent, readBytes, readJson } from '../files.ts';
import { fitsThisMachine, type Manifest } from './manifest.ts';

/** Their install scripts read the project's source, which differs from branch to branch. */
const GENERATORS = ['@prisma/client', 'msw'];

// A compiler's leftovers name the checkout too, but nothing reads them.
const LOADED_FILES = ['js', 'cjs', 'mjs', 'json', 'txt', 'sh'].map((extension) => `--include=*.${extension}`);

function isBuiltForAnotherNode(directory: string): boolean {
  const release = join(directory, 'build/Release');
  return listIfPresent(release)
    .filter((name) => name.endsWith('.node'))
    .some((name) => {
      const addon = readBytes(join(release, name))?.toString('latin1') ?? '';
      const abi = addon.match(/node_register_module_v(\d+)/)?.[1] ?? process.versions.modules;
      return (
        abi !== process.versions.modules || addon.startsWith('\x7fELF') !== (process.platform === 'linux')
      );
    });
}

async function filesNaming(origin: string, base: string, packages: string[]): Promise<string[]> {
  if (packages.length === 0) return [];
  const flags = ['-rlIF', '--null', '--exclude-dir=node_modules', ...LOADED_FILES];
  const { status, stdout, stderr } = await exec('grep', [...flags, '-e', origin, '--', ...packages], {
    cwd: base,
  });
  if (status !== 0 && status !== 1) throw new WtEnvError(`Cannot search ${base}: ${stderr}`);
  return stdout.split('\0').filter(Boolean);
}

/**
 * Paths in the packages that are right only where they were installed, and have to be installed again.
 * `anyMachine` is for a tree of unknown making, which a container or another Node may have installed.
 */
export async function findBoundPackages(
  base: string,
  packages: string[],
  { origin, anyMachine }: { origin: string; anyMachine: boolean },
): Promise<string[]> {
  const bound: string[] = [];
  const built: string[] = [];
  for (const path of packages) {
    const manifest = readJson<Manifest>(join(base, path, 'package.json')) ?? {};
    const { preinstall, install, postinstall } = manifest.scripts ?? {};
    if (anyMachine && (!fitsThisMachine(manifest) || isBuiltForAnotherNode(join(base, path))))
      bound.push(path);
    else if (preinstall || install || postinstall) {
      (GENERATORS.includes(String(manifest.name)) ? bound : built).push(path);
    }
  }
  return [...bound, ...(await filesNaming(origin, base, built))];
}
