import { join } from 'node:path';
import type { HostDefinition } from '../host.ts';

export const claude: HostDefinition<'claude'> = {
  name: 'claude',
  // The one config file of the main checkout that applies inside worktrees without being committed.
  files: ['.claude/settings.local.json'],
  template: 'claude.json',
  signs: ['.claude', 'CLAUDE.md'],
  mainVariable: 'CLAUDE_PROJECT_DIR',
  nextStep: 'Claude Code runs its hooks from the next session on.',
  wirings: (usual, { commonDir }, create) => [
    {
      ...usual,
      committed: false,
      fit: (entry) => (create || !/^Worktree/.test(`${entry.path[1]}`) ? [entry] : []),
    },
    {
      file: join(commonDir, 'info/exclude'),
      template: 'claude-exclude',
      committed: false,
      isAuxiliary: true,
    },
  ],
};
