import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';

/** Every file, link and directory under a checkout, but not git's own, with its mode and content. */
export function filesOf(root, directory = '') {
  const entries = readdirSync(join(root, directory))
    .filter((name) => name !== '.git')
    .sort()
    .flatMap((name) => {
      const path = join(directory, name);
      const stats = lstatSync(join(root, path));
      if (stats.isSymbolicLink()) return [[path, `-> ${readlinkSync(join(root, path))}`]];
      if (stats.isDirectory()) return [[`${path}/`, ''], ...Object.entries(filesOf(root, path))];
      return [[path, `${(stats.mode & 0o777).toString(8)} ${readFileSync(join(root, path), 'latin1')}`]];
    });
  return Object.fromEntries(entries);
}

export function claimsOf(sandbox) {
  const registry = join(sandbox.state, 'registry.json');
  return existsSync(registry) ? JSON.parse(readFileSync(registry, 'utf8')).claims : {};
}

const listing = (folder, recursive = false) =>
  existsSync(folder) ? readdirSync(folder, { recursive }).sort() : [];

export function journalsOf(sandbox) {
  const folder = join(sandbox.state, 'journals');
  return listing(folder, true)
    .filter((path) => path.includes('/'))
    .map((path) => join(folder, path));
}

/** The content of every file that `rm` has set aside. */
export function recoverableOf(sandbox) {
  const folder = join(sandbox.state, 'removed');
  return listing(folder, true)
    .map((path) => join(folder, path))
    .filter((path) => lstatSync(path).isFile())
    .map((path) => readFileSync(path, 'utf8'));
}

export const trashOf = (repo) => listing(repo.file('.git/wt-env/trash'));

/** Half-written files and locks in the folders that every worktree shares. */
const litterOf = (repo) =>
  [repo.sandbox.state, ...['.git', '.git/info', '.git/wt-env'].map((path) => repo.file(path))].flatMap(
    (folder) => listing(folder).filter((name) => /\.(\d+|tmp|lock)$/.test(name)),
  );

async function redisOf(sandbox) {
  const folder = join(sandbox.state, 'redis');
  return { folders: listing(folder), runs: existsSync(folder) && (await sandbox.redisServers()).length > 0 };
}

export const worktreesOf = (repo) =>
  [...repo.git('worktree', 'list', '--porcelain', '-z').matchAll(/(?:^|\0)worktree ([^\0]*)/g)].map(
    ([, path]) => path,
  );

/**
 * The one oracle: everything that wt-env may touch. `servers` maps a name to a function that describes a
 * database server or a Docker engine.
 */
export async function snapshot(repo, servers = {}) {
  const admin = repo.file('.git/worktrees');
  return {
    files: Object.fromEntries(worktreesOf(repo).map((path) => [path, existsSync(path) && filesOf(path)])),
    git: {
      worktrees: repo.git('worktree', 'list', '--porcelain'),
      refs: repo.git('for-each-ref'),
      // Git itself turns this on for a sparse worktree, and other worktrees may have come to rely on it.
      config: repo
        .git('config', '--local', '--list')
        .replace(/\n?extensions\.worktreeconfig=true/, '')
        .replace('repositoryformatversion=1', 'repositoryformatversion=0'),
      exclude: repo.read('.git/info/exclude'),
      marks: listing(admin, true).filter((path) => path.includes('/wt-env')),
    },
    claims: claimsOf(repo.sandbox),
    journals: journalsOf(repo.sandbox),
    tables: listing(join(repo.sandbox.state, 'redirect/tables')),
    shellRecords: listing(join(repo.sandbox.state, 'shell')),
    started: listing(join(repo.sandbox.state, 'started')),
    ownRedis: await redisOf(repo.sandbox),
    litter: litterOf(repo),
    ...Object.fromEntries(
      await Promise.all(Object.entries(servers).map(async ([name, describe]) => [name, await describe()])),
    ),
  };
}
