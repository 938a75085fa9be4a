import { type HostDefinition, wherePresent } from './host.ts';

export const codex: HostDefinition<'codex'> = {
  name: 'codex',
  files: ['.codex/environments/environment.toml'],
  template: 'codex.toml',
  signs: ['.codex'],
  worktreeVariable: 'CODEX_WORKTREE_PATH',
  mainVariable: 'CODEX_SOURCE_TREE_PATH',
  fit(entry, config) {
    const platforms = ['darwin', 'linux'].map((platform) => entry.path.toSpliced(1, 0, platform));
    return [entry, ...wherePresent(entry, config, platforms)];
  },
  nextStep: 'In Codex, choose this environment when you start a worktree.',
};
