import { askGit, git } from './run.ts';

export function resolveCommit(directory: string, ref: string): Promise<string | undefined> {
  return askGit(directory, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]);
}

/** Whether one of `tips` contains the commit. Tips that do not exist are passed over. */
export async function isContained(directory: string, commit: string, tips: string[]): Promise<boolean> {
  const input = tips.map((tip) => `^${tip}\n`).join('');
  return (await git(directory, ['rev-list', '-1', commit, '--ignore-missing', '--stdin'], { input })) === '';
}

export async function currentBranch(directory: string): Promise<string | undefined> {
  return (await askGit(directory, ['symbolic-ref', '--quiet', 'HEAD']))?.replace(/^refs\/heads\//, '');
}

/** Whether another branch, a remote's branch or a tag holds every commit of `commit`. */
export async function isHeldElsewhere(
  directory: string,
  commit: string,
  exceptBranch?: string,
): Promise<boolean> {
  const except = exceptBranch === undefined ? [] : [`--exclude=${exceptBranch}`];
  return (
    (await git(directory, [
      'rev-list',
      '-1',
      commit,
      '--not',
      ...except,
      '--branches',
      '--remotes',
      '--tags',
    ])) === ''
  );
}
