import type { HostDefinition } from './host.ts';

export const conductor: HostDefinition<'conductor'> = {
  name: 'conductor',
  // Conductor ignores conductor.json once settings.toml exists, so that is never created beside it.
  files: ['.conductor/settings.toml', 'conductor.json'],
  override: '.conductor/settings.local.toml',
  template: 'conductor.toml',
  signs: ['.conductor'],
  worktreeVariable: 'CONDUCTOR_WORKSPACE_PATH',
  mainVariable: 'CONDUCTOR_ROOT_PATH',
  ports: { variable: 'CONDUCTOR_PORT', count: 10 },
};
