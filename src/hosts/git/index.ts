import type { HostDefinition } from '../host.ts';

export const git: HostDefinition<'git'> = {
  name: 'git',
  // Where the hook goes depends on `core.hooksPath`, husky and lefthook. Every repository uses git.
  files: [],
  signs: ['.'],
  template: 'git/post-checkout.sh',
  wirings: async (usual, site) => (await import('./wirings.ts')).gitWirings(usual, site),
};
